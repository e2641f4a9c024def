import pytest

from ml.bundles.bundle import load_bundle
from ml.errors import BundleError
from tests.webapp.bundles.copies import copy_bundle
from webapp.bundles.registry import bundle_of, model_card, remember

FIRST_RELEASE = "e708599a7be7c6d5849c4793346e462f2b9951bf92eab21f41fd1e615ca9aebb"


def test_the_first_releases_bundle_is_known_without_a_row(db):
    identity = load_bundle().identity.model_copy(update={"digest": FIRST_RELEASE})
    assert bundle_of(identity).manifest.colonoscopy.cecum_probability == 0.05
    assert "clearlumen-fast" in model_card(identity)


def test_a_workers_bundle_is_known_where_its_folder_is_not(db, tmp_path):
    bundle = copy_bundle(tmp_path / "ours", one_share=0.4)
    with pytest.raises(BundleError, match="no longer has the bundle ours"):
        bundle_of(bundle.identity)
    remember(bundle)
    bundle.folder.rename(tmp_path / "elsewhere")
    assert bundle_of(bundle.identity).manifest == bundle.manifest
    assert model_card(bundle.identity) == "# ours"
