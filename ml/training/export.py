"""Write trained networks as a bundle."""

import logging
import shutil
import warnings
from collections.abc import Iterable, Mapping
from pathlib import Path

import onnx
import torch
from safetensors.torch import save
from torch import nn

from ml.bundles.bundle import Bundle, file_hash, save_manifest
from ml.bundles.manifest import Manifest, Network
from ml.bundles.seen import write_seen
from ml.findings import Procedure
from ml.networks.predictor import Predictor


def export_network(network: nn.Module, kind: str, side: int, folder: Path, stem: str) -> Network:
    entry = Network(kind=kind, weights=f"{stem}.safetensors", graph=f"{stem}.onnx", input_size=side)
    folder.mkdir(parents=True, exist_ok=True)
    predictor = Predictor(network).cpu().eval()
    weights = {name: values.contiguous() for name, values in network.state_dict().items()}
    (folder / entry.weights).write_bytes(save(weights))  # save_file hides it from other users
    pictures = torch.zeros(2, side, side, 3, dtype=torch.uint8)
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with torch.no_grad(), warnings.catch_warnings(action="ignore"):
        program = torch.onnx.export(
            predictor,
            (pictures,),
            input_names=["pictures"],
            output_names=list(predictor(pictures)),
            dynamic_shapes=({0: torch.export.Dim("batch")},),
            verbose=False,
        )
    assert program is not None
    graph = program.model_proto
    for node in graph.graph.node:
        del node.metadata_props[:]  # stack traces, with paths on the training machine
    onnx.save(graph, folder / entry.graph)
    return entry


def copy_network(bundle: Bundle, procedure: Procedure, folder: Path) -> Network:
    """Carry over a network that training left alone."""
    entry = bundle.network(procedure)
    names = {"weights": f"{procedure}.safetensors", "graph": f"{procedure}.onnx"}
    folder.mkdir(parents=True, exist_ok=True)
    for role, name in names.items():
        shutil.copyfile(bundle.folder / getattr(entry, role), folder / name)
    return entry.model_copy(update=names)


def write_manifest(
    folder: Path,
    networks: Mapping[Procedure, Network],
    seen: Iterable[str | None] = (),
    **facts: object,
) -> Bundle:
    """`facts` are the manifest's other fields: name, version, architecture and rules."""
    files = sorted({name for each in networks.values() for name in (each.weights, each.graph)})
    hashes = {name: file_hash(folder / name) for name in files} | write_seen(folder, seen)
    manifest = Manifest.model_validate({**facts, "networks": networks, "sha256": hashes})
    return save_manifest(folder, manifest)
