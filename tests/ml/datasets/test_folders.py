import pytest

from ml.anatomy import Region, Site
from ml.datasets.reading import read_frames, read_sources
from ml.errors import LabelError
from ml.findings import Procedure
from tests.needs import shared

LOWER = "labeled-images/lower-gi-tract"


def by_name(frames):
    return {frame.path.stem: frame for frame in frames}


def test_class_folders_with_patients_and_splits(pictures):
    root = pictures(
        "unzipped/0/Anna/a.jpg",
        "unzipped/anna/BBPS 2-3/b.jpg",
        "unzipped/test/Upper GI/c.jpg",
        "unzipped/unusable/d.jpg",
        "unzipped/caecum/e.jpg",
        "__MACOSX/f.jpg",
    )
    a, b, c, d, e = (frame for _, frame in sorted(by_name(read_frames(root)).items()))
    assert (a.bbps, b.bbps, a.group, b.group) == ({0}, {2, 3}, "anna", "anna")
    assert (c.site, c.split, d.usable, e.regions) == (Site.UPPER_GI, "test", False, {Region.CECUM})
    assert len({c.group, d.group, e.group}) == 3


@pytest.mark.parametrize(
    ("names", "message"),
    [
        (["0/a.jpg", "misc/b.jpg"], "b.jpg is in no class folder"),
        (["0/1/a.jpg"], "two labels"),
        (["clean/a.jpg"], "--procedure"),
        ([], "holds no pictures"),
    ],
)
def test_an_unclear_folder_is_refused(pictures, names, message):
    with pytest.raises(LabelError, match=message):
        read_frames(pictures(*names))


def test_a_broken_picture_is_named(pictures):
    root = pictures("0/a.jpg")
    (root / "0/b.jpg").write_text("not a picture")
    with pytest.raises(LabelError, match=r"b\.jpg is not a readable picture"):
        read_frames(root)


def test_nerthus_takes_the_class_from_the_folder(pictures):
    name = "nerthus-dataset-frames/nerthus-dataset-frames/1/bowel_12_score_3-0_00000001.jpg"
    [frame] = read_frames(pictures(name))
    assert (frame.source, frame.group, frame.bbps) == ("Nerthus", "bowel_12", {1})


def test_real_nerthus_frames():
    frames = read_frames(shared("data/colon/nerthus-tiles"))
    assert len(frames) == 28
    assert all(
        frame.path.name.startswith(f"{frame.group}_score_{min(frame.bbps)}") for frame in frames
    )


def test_hyperkvasir_has_two_grades_and_no_patients(pictures, caplog):
    root = pictures(
        f"{LOWER}/quality-of-mucosal-views/bbps-0-1/a.jpg",
        f"{LOWER}/quality-of-mucosal-views/impacted-stool/b.jpg",
        f"{LOWER}/anatomical-landmarks/cecum/c.jpg",
        f"{LOWER}/pathological-findings/ulcerative-colitis-grade-0-1/d.jpg",
        "labeled-images/upper-gi-tract/anatomical-landmarks/z-line/e.jpg",
        "segmented-images/masks/f.jpg",
    )
    frames = by_name(read_frames(root))
    assert [frames[name].bbps for name in "abcd"] == [{0, 1}, None, None, None]
    assert (frames["c"].regions, frames["e"].site) == ({Region.CECUM}, Site.UPPER_GI)
    assert "5 pictures have no patient id" in caplog.text
    assert "1 pictures have no label" in caplog.text


def test_kvasir_capsule_is_grouped_by_video(pictures):
    video = "3c8d5f0b90d7475d"
    root = pictures(
        f"labelled_images/Normal clean mucosa/{video}_1.jpg",
        f"labelled_images/Reduced mucosal view/{video}_2.jpg",
        f"labelled_images/Ulcer/{video}_3.jpg",
    )
    assert [(f.procedure, f.group, f.obscured, f.hidden_share) for f in read_frames(root)] == [
        (Procedure.CAPSULE, video, False, 0),
        (Procedure.CAPSULE, video, True, None),
    ]


def test_cas_colon_flexures_and_overlaps(pictures):
    expected = {
        "15_terminalIleum_0s": None,
        "15_cecum_9s": {Region.CECUM, Region.ASCENDING},
        "15_ascendingColon_9s": {Region.CECUM, Region.ASCENDING},
        "15_hepaticFlexure_50s": {Region.TRANSVERSE},
        "16_analCanal_9s": {Region.RECTUM},
    }
    frames = read_frames(pictures(*(f"Frame/{name}.jpg" for name in expected)))
    assert {frame.path.stem: frame.regions for frame in frames} == expected
    assert {frame.group for frame in frames} == {"cas-colon-15", "cas-colon-16"}


def test_lookalikes_share_a_group_across_sources(pictures):
    graded = f"hyper/{LOWER}/quality-of-mucosal-views/bbps-0-1"
    pictures("nerthus/0/bowel_1_score_0-0_1.jpg", f"{graded}/repeat.png", scene="stool")
    pictures(f"{graded}/twin1.jpg", f"{graded}/twin2.png", scene="twins")
    root = pictures(f"{graded}/other.jpg")
    frames = by_name(read_sources([root / "nerthus", root / "hyper"]))
    assert frames["repeat"].group == "bowel_1"
    assert frames["twin1"].group == frames["twin2"].group != frames["other"].group


def test_lookalikes_do_not_bridge_the_splits_given(pictures):
    first, second = read_frames(pictures("train/0/a.jpg", "test/0/a.jpg", scene="same"))
    assert first.group != second.group
