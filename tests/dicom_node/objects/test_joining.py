import random
from datetime import datetime, timedelta

import numpy as np
import pytest
from pydicom import uid

from dicom_node.errors import CorruptFrameError
from dicom_node.objects import image_series
from dicom_node.objects.frames import FrameStack
from dicom_node.objects.header import read_header
from dicom_node.objects.image_series import StillSorter
from dicom_node.objects.joining import as_sent, join_images
from ml.findings import KeyFrame
from tests.dicom_node.objects import distance, encapsulated, jpeg, picture, write

EVENING = datetime(2024, 1, 31, 23, 59, 58)
FEWEST = 10


def image(folder, number, series="1.5", step_s=0.25, syntax=uid.JPEGBaseline8Bit, **changes):
    rgb = picture(number)
    attributes = {
        "SOPClassUID": uid.VLEndoscopicImageStorage,
        "SeriesInstanceUID": series,
        "SOPInstanceUID": f"{series}.{number}",
        "InstanceNumber": number,
        "StudyDescription": "Capsule endoscopy",
        "AcquisitionDateTime": f"{EVENING + timedelta(seconds=number * step_s):%Y%m%d%H%M%S.%f}",
        "PixelData": encapsulated([jpeg(rgb)]) if syntax.is_encapsulated else rgb.tobytes(),
    }
    return write(folder / f"{series}.{number}.dcm", syntax, **attributes | changes)


@pytest.fixture(autouse=True)
def short_recordings(monkeypatch):
    monkeypatch.setattr(image_series, "FEWEST_IMAGES", FEWEST)
    monkeypatch.setattr(image_series, "FEWEST_BESIDE_CAPSULE_FRAMES", 4)


def sort(paths, recordings=()):
    sorter = StillSorter()
    for path in random.Random(0).sample(paths, len(paths)):
        sorter.add(path, read_header(path))
    return sorter.sort(recordings)


def join(folder, paths):
    return [join_images(run, folder) for run in sort(paths).runs]


@pytest.mark.parametrize(
    "syntax", [uid.JPEGBaseline8Bit, uid.ImplicitVRLittleEndian, uid.ExplicitVRLittleEndian]
)
def test_images_join_in_the_order_taken_and_a_damaged_one_keeps_its_place(tmp_path, syntax):
    paths = [image(tmp_path, number, syntax=syntax) for number in range(12)]
    paths[5].write_bytes(paths[5].read_bytes()[:-100])
    [joined] = join(tmp_path, [*paths, paths[3]])
    frames = FrameStack(joined)
    assert frames.times_s == [number / 4 for number in range(12)]
    assert all(distance(frames.read(n), picture(n)) < 2 for n in range(12) if n != 5)
    with pytest.raises(CorruptFrameError):
        frames.read(5)


def test_times_of_day_in_whole_seconds_run_past_midnight(tmp_path):
    study = {"StudyDate": "20240131", "StudyTime": "180000", "AcquisitionDateTime": None}
    paths = [
        image(tmp_path, n, ContentTime=f"{EVENING + timedelta(seconds=n / 2):%H%M%S}", **study)
        for n in range(12)
    ]
    frames = FrameStack(*join(tmp_path, paths))
    assert frames.times_s == [n // 2 for n in range(12)]
    assert all(distance(frames.read(n), picture(n)) < 2 for n in range(12))


@pytest.mark.parametrize(
    ("series_of", "numbers", "lengths"),
    [
        (lambda n: n % 2, range(24), [12, 12]),
        (lambda n: n // 1000, [*range(12), *range(1000, 1012)], [12, 12]),
        (lambda n: n, range(12), [12]),
        (lambda n: 0, range(0, 36, 3), [12]),
    ],
    ids=["two cameras", "cameras that count apart", "a series for each image", "every third"],
)
def test_each_camera_is_one_recording(tmp_path, series_of, numbers, lengths):
    paths = [image(tmp_path, n, f"1.{series_of(n)}") for n in numbers]
    assert [len(FrameStack(path)) for path in join(tmp_path, paths)] == lengths
    assert not sort(paths).holes


@pytest.mark.parametrize(
    ("count", "changes"),
    [
        (FEWEST - 1, {}),
        (12, {"step_s": 300}),
        (12, {"StudyDescription": "Colonoscopy"}),
        (12, {"StudyDescription": None}),
    ],
    ids=["a handful", "chosen views", "colonoscopy", "not square"],
)
def test_stills_are_no_recording(tmp_path, count, changes):
    assert join(tmp_path, [image(tmp_path, n, **changes) for n in range(count)]) == []


@pytest.mark.parametrize("other_camera", [(), range(20)], ids=["alone", "beside a whole count"])
def test_missing_numbers_are_a_hole_of_known_length(tmp_path, other_camera):
    paths = [image(tmp_path, n) for n in [*range(8), *range(12, 20)]]
    paths += [image(tmp_path, n, "1.6") for n in other_camera]
    assert sort(paths).holes == [(EVENING + timedelta(seconds=7 / 4), 1, 4)]


@pytest.mark.parametrize("changes", [{"AcquisitionDateTime": None}, {"step_s": 0}])
def test_images_without_times_are_counted_and_not_joined(tmp_path, changes):
    stills = sort([image(tmp_path, n, **changes) for n in range(12)])
    assert (stills.runs, stills.untimed) == ([], 12)


@pytest.mark.parametrize(
    ("described", "count", "step_s", "lengths"),
    [
        ("Capsule endoscopy", 5, 0.25, [5]),
        ("Capsule endoscopy", 12, 30, [12]),
        ("Capsule endoscopy", 5, 300, []),
        ("Colonoscopy", 12, 0.25, []),
    ],
)
def test_images_beside_a_recording(tmp_path, described, count, step_s, lengths):
    recording = read_header(write(tmp_path / "video.dcm", StudyDescription=described))
    stills = sort([image(tmp_path, n, step_s=step_s) for n in range(count)], [recording])
    assert list(map(len, stills.runs)) == lengths


def test_results_cite_the_images_and_not_the_joined_object(tmp_path):
    [joined] = join(tmp_path, [image(tmp_path, n, f"1.{n}") for n in range(1, 13)])
    video = read_header(write(tmp_path / "video.dcm", SOPInstanceUID="1.99", NumberOfFrames=50))
    shown = {"image": picture(0), "mask": np.zeros((48, 64), bool), "segment": None}
    key_frames = [
        KeyFrame(recording=recording, frame_number=n, time_s=0, score=1, visibility=1, **shown)
        for recording, n in [(0, 7), (1, 30)]
    ]
    cited, moved = as_sent([read_header(joined), video], key_frames)
    assert [each.instance_uid for each in cited] == ["1.1.1", "1.7.7", "1.12.12", "1.99"]
    assert [(each.recording, each.frame_number) for each in moved] == [(1, 1), (3, 30)]
    assert (cited[1].series_uid, cited[1].frame_count) == ("1.7", None)
    assert cited[1].sop_class_uid == uid.VLEndoscopicImageStorage
