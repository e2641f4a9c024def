"""The shipped networks under another name, with other rules."""

from ml.runtime.bundle import MODEL_CARD, load_bundle, save_manifest


def copy_bundle(folder, **rules):
    shipped = load_bundle()
    folder.mkdir()
    for name in shipped.manifest.sha256:
        (folder / name).symlink_to(shipped.folder / name)
    (folder / MODEL_CARD).write_text(f"# {folder.name}")
    colonoscopy = shipped.manifest.colonoscopy.model_copy(update=rules)
    changes = {"name": folder.name, "colonoscopy": colonoscopy}
    return save_manifest(folder, shipped.manifest.model_copy(update=changes))
