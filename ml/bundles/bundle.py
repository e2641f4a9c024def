"""Open a model bundle and check that it is what its manifest says."""

import hashlib
from dataclasses import dataclass
from pathlib import Path

from pydantic import ValidationError

from ml.bundles.manifest import Manifest, Network
from ml.errors import BundleError
from ml.findings import BundleIdentity, Procedure

SHIPPED = Path(__file__).with_name("default")
MANIFEST = "manifest.json"
MODEL_CARD = "MODEL_CARD.md"


@dataclass(frozen=True)
class Bundle:
    folder: Path
    manifest: Manifest
    identity: BundleIdentity

    def network(self, procedure: Procedure) -> Network:
        if procedure not in self.manifest.networks:
            raise BundleError(f"The bundle {self.manifest.name} has no {procedure} network.")
        return self.manifest.networks[procedure]


def file_hash(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def load_bundle(folder: Path | None = None) -> Bundle:
    folder = folder or SHIPPED
    try:
        manifest = Manifest.model_validate_json((folder / MANIFEST).read_bytes())
        for network in manifest.networks.values():
            for name in (network.weights, network.graph):
                if file_hash(folder / name) != manifest.sha256.get(name):
                    raise BundleError(f"{folder / name} does not match its hash in the manifest.")
    except OSError as error:
        raise BundleError(f"Cannot read {error.filename}: {error.strerror}.") from error
    except ValidationError as error:
        fault = error.errors()[0]
        place = ".".join(map(str, fault["loc"])) or "contents"
        raise BundleError(f"{folder / MANIFEST} is not valid: {place}: {fault['msg']}") from error
    identity = BundleIdentity(
        name=manifest.name,
        version=manifest.version,
        architecture=manifest.architecture,
        digest=file_hash(folder / MANIFEST),
    )
    return Bundle(folder, manifest, identity)


def save_manifest(folder: Path, manifest: Manifest) -> Bundle:
    """Write it last, so that a folder that has one is whole."""
    (folder / MANIFEST).write_text(manifest.model_dump_json(indent=1) + "\n", "utf-8")
    return load_bundle(folder)
