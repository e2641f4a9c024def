"""The shipped networks under another name, with other rules."""

from io import BytesIO
from zipfile import ZipFile

from ml.bundles.bundle import MODEL_CARD, file_hash, load_bundle, save_manifest
from ml.bundles.seen import write_seen
from webapp.bundles import switching


def copy_bundle(folder, seen=(), graph=None, procedures=("colonoscopy", "capsule"), **rules):
    shipped = load_bundle()
    folder.mkdir()
    for name in ("fast.onnx", "fast.int8.onnx"):
        (folder / name).write_bytes(graph or (shipped.folder / name).read_bytes())
    (folder / "fast.safetensors").write_bytes(b"only CUDA and training read these")
    (folder / MODEL_CARD).write_text(f"# {folder.name}")
    hashes = {name: file_hash(folder / name) for name in shipped.manifest.sha256}
    changes = {
        "name": folder.name,
        "networks": {k: v for k, v in shipped.manifest.networks.items() if k in procedures},
        "colonoscopy": shipped.manifest.colonoscopy.model_copy(update=rules),
        "sha256": hashes | write_seen(folder, seen),
    }
    return save_manifest(folder, shipped.manifest.model_copy(update=changes))


def added(folder, **options):
    return switching.add(copy_bundle(folder, **options), unnoted, tried=True)


def unnoted(*_, **__):
    pass


def zipped(folder, within="ours/", **more):
    """As a Mac zips a folder."""
    with ZipFile(file := BytesIO(), "w") as archive:
        for path in folder.iterdir():
            archive.write(path, within + path.name)
            archive.writestr(f"__MACOSX/{within}._{path.name}", b"")
        for name, content in more.items():
            archive.writestr(name, content)
    file.name = "ours.zip"
    file.seek(0)
    return file
