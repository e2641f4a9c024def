from dataclasses import replace
from datetime import datetime, timedelta
from io import BytesIO
from itertools import islice

import cv2
import numpy as np
import pytest
from pydicom import dcmread, encaps, uid

from clearlumen import load_model, selection
from clearlumen.examination import NothingSoundError, NothingToScoreError, examine
from clearlumen.plain_video import wrap_video
from clearlumen.sources import study_in
from dicom_node.objects.wrapping import StudyDetails, wrap_jpeg_frames
from ml.anatomy import UPPER_GI
from ml.errors import RecordingError
from ml.findings import Gap, Procedure
from ml.pipeline import outputs
from ml.pipeline.masks import MaskReader
from ml.synthetic.bowel import draw_capsule_view, draw_colon
from ml.synthetic.studies import colonoscopy_frames
from tests.ml.videos import encode
from tests.webapp import recordings

NOON = datetime(2026, 3, 1, 12)
STUDY = {"StudyInstanceUID": "1.2", "SeriesInstanceUID": "1.2.1", "SeriesNumber": 1}


@pytest.fixture(scope="module")
def model():
    return load_model()


@pytest.fixture(scope="module")
def videos(tmp_path_factory):
    """Three different ones, of a second each."""
    folder, frames = tmp_path_factory.mktemp("videos"), colonoscopy_frames((3, 3, 3), 5)
    for n in range(3):
        plain = recordings.write_video(folder / f"{n}.mp4", islice(frames, 5))
        wrap_video(plain, folder / f"{n}.dcm", StudyDetails(description="Colonoscopy"))
    return sorted(folder.glob("*.dcm"))


@pytest.fixture
def put(tmp_path, videos):
    def put(video, number, **changes):
        named = {"SOPInstanceUID": f"1.2.3.{number}", "InstanceNumber": number}
        source = videos[video] if isinstance(video, int) else video
        return recordings.edited(source, tmp_path / f"{number}.dcm", **STUDY | named | changes)

    return put


@pytest.fixture
def put_capsule(tmp_path):
    def put_capsule(series, start_s, steps_s=(1,) * 7):
        random, path = np.random.default_rng(series), tmp_path / f"capsule-{series}.dcm"
        views = [draw_capsule_view(random, 64, 0.05).pixels for _ in range(len(steps_s) + 1)]
        jpegs = [cv2.imencode(".jpg", view[..., ::-1])[1].tobytes() for view in views]
        wrap_jpeg_frames(jpegs, path, StudyDetails(description="Colon capsule"), frame_time_s=1)
        changes = STUDY | {
            "SeriesInstanceUID": f"1.2.{series}",
            "SeriesNumber": series,
            "SOPInstanceUID": f"1.2.{series}.1",
            "AcquisitionDateTime": f"{NOON + timedelta(seconds=start_s):%Y%m%d%H%M%S}",
            "FrameTime": None,
            "FrameTimeVector": [0, *(1000 * step for step in steps_s)],
        }
        return recordings.edited(path, path, **changes)

    return put_capsule


@pytest.fixture
def run(tmp_path, model):
    def run(procedure=None, **known):
        with study_in([tmp_path]) as files:
            return examine(replace(files, **known), model, procedure, evidence=False)

    return run


def gaps(examination):
    return [(g.cause, g.start_s, g.length_s) for g in examination.analysis.findings.gaps]


def numbers(examination):
    return [header.instance_number for header in examination.sources]


def broken(put, number, **changes):
    return put(1, number, PixelData=encaps.encapsulate([bytes([number]) * 999 + b"!"]), **changes)


def test_a_damaged_video_among_sound_ones_is_a_gap_in_its_place(put, run):
    put(0, 1), broken(put, 2), put(2, 3)
    examination = run()
    [(cause, start_s, length_s)] = gaps(examination)
    assert cause.startswith("Recording 2 cannot be scored. ")
    assert (start_s, length_s) == pytest.approx((1, 1))
    assert (numbers(examination), examination.damaged_uids) == ([1, 3], ["1.2.3.2"])
    assert examination.analysis.track.recording.tolist() == [0] * 5 + [1] * 5
    assert len(MaskReader(BytesIO(examination.analysis.masks)).chunk(1, 0)) == 5 * 96 * 12


def test_a_gap_has_no_place_where_clock_and_numbers_disagree(put, run):
    put(0, 1, AcquisitionDateTime="20260301120000")
    broken(put, 2, AcquisitionDateTime="20000101000000")
    assert [start_s for _, start_s, _ in gaps(run())] == [None]


def test_a_study_with_nothing_sound_says_which(put, run):
    broken(put, 1), broken(put, 2)
    with pytest.raises(NothingSoundError, match=r"Recording 1 .* Recording 2 .* Lost\.$") as raised:
        run(gaps=[Gap(cause="Lost.")])
    assert raised.value.damaged_uids == ["1.2.3.1", "1.2.3.2"]


@pytest.mark.parametrize(
    ("given", "causes"),
    [
        ((1, 3), ["Recording 2 is"]),
        ((2, 3), ["Recording 1 is"]),
        ((1, 2**31 - 1), ["2,147,483,645 recordings from 2 to 2147483646 are"]),
        ((0, 1), []),
        ((10, 20), []),
        ((101, 102), []),
        ((7,), []),
    ],
)
def test_a_missing_number_is_a_gap_of_unknown_length(put, run, given, causes):
    for video, number in enumerate(given):
        put(video, number)
    found = [(cause, length_s) for cause, _, length_s in gaps(run())]
    assert found == [(f"{cause} missing, by the numbering.", None) for cause in causes]


@pytest.mark.parametrize(
    ("series", "stills", "is_gap"),
    [("1.2.1", [2], False), ("1.2.9", [2, 4], False), ("1.2.9", [1, 2], True)],
    ids=["the same series", "one count for the study", "a count of its own"],
)
def test_a_still_explains_a_number(put, run, tmp_path, series, stills, is_gap):
    put(0, 1), put(1, 3)
    for number in stills:
        named = {"SeriesInstanceUID": series, "SOPInstanceUID": f"1.9.{number}"}
        changes = STUDY | named | {"InstanceNumber": number, "PatientID": "", "PatientName": ""}
        recordings.still(tmp_path / f"still-{number}.dcm", **changes)
    assert bool(gaps(run())) is is_gap


def test_a_known_gap_is_not_reported_a_second_time_by_its_number(put, run):
    put(0, 1), put(1, 3)
    assert gaps(run(gaps=[Gap(cause="Lost.")], explained_numbers={2})) == [("Lost.", None, None)]


def test_a_file_of_the_folder_that_cannot_be_read_is_a_gap(put, run, tmp_path):
    (tmp_path / "cut.dcm").write_bytes(put(0, 1).read_bytes()[:200])
    (tmp_path / "notes.txt").write_text("Nothing to do with it.")
    [(cause, _, _)] = gaps(run())
    assert cause.startswith("A file of the folder cannot be read.")


def test_the_same_video_under_a_second_uid_counts_once(put, run):
    put(0, 1), put(0, 2), put(1, 3)
    examination = run()
    assert (numbers(examination), gaps(examination)) == ([1, 3], [])


def test_a_video_that_was_encoded_anew_counts_once(put, run, tmp_path_factory, monkeypatch):
    monkeypatch.setattr(outputs, "FEWEST_FRAMES_TO_COMPARE", 8)
    folder, random = tmp_path_factory.mktemp("encodings"), np.random.default_rng(0)
    views = [draw_colon(random, 128, score).pixels for score in [3, 0, 2, 1] * 2]
    for number, (pictures, crf) in enumerate([(views, 18), (views, 22), (views[::-1], 18)], 1):
        plain = encode(folder / f"{number}.mp4", pictures, 5, options={"crf": str(crf)})
        wrap_video(plain, folder / "wrapped.dcm", StudyDetails(description="Colonoscopy"))
        put(folder / "wrapped.dcm", number)
    assert numbers(run()) == [1, 3]


@pytest.fixture
def stomach_in(monkeypatch):
    """No drawing looks like a stomach, so the network's answer is replaced for these videos."""

    def stomach_in(*videos):
        def compute(recording, *arguments):
            made = outputs.compute_outputs(recording, *arguments)
            with recording.open() as stream:
                content = stream.read()
            if any(content.startswith(each.with_suffix(".mp4").read_bytes()) for each in videos):
                made.track.site[:] = np.eye(3)[UPPER_GI]
            return made

        monkeypatch.setattr(selection, "compute_outputs", compute)

    return stomach_in


def test_a_gastroscopy_is_left_out_only_if_its_pictures_agree(put, run, videos, stomach_in):
    stomach_in(videos[0])
    put(0, 1, SeriesDescription="Gastroscopy")
    with pytest.raises(NothingToScoreError, match="upper GI"):
        run()
    put(1, 2, SeriesDescription="Gastroscopy"), put(2, 3)
    examination = run()
    assert (numbers(examination), gaps(examination)) == ([2, 3], [])


@pytest.mark.parametrize(
    ("changes", "reason"),
    [
        ({"Modality": "US"}, "modality as US"),
        ({"StudyDescription": "Bronchoscopy"}, "a bronchoscopy"),
        ({"StudyDescription": "Small bowel capsule"}, "a small-bowel capsule"),
    ],
)
def test_another_examination_is_skipped_unless_the_procedure_is_given(put, run, changes, reason):
    put(0, 1, **changes)
    with pytest.raises(NothingToScoreError, match=reason):
        run()
    assert numbers(run(Procedure.COLONOSCOPY)) == [1]


@pytest.mark.parametrize("procedure", [None, Procedure.COLONOSCOPY])
def test_the_header_names_a_sigmoidoscopy(put, run, procedure):
    put(0, 1, StudyDescription="Flexible sigmoidoscopy")
    assert run(procedure).analysis.findings.sigmoidoscopy
    put(1, 2)
    assert not run(procedure).analysis.findings.sigmoidoscopy


def test_a_lost_capsule_series_is_a_gap_as_long_as_the_time_it_leaves(put_capsule, run):
    put_capsule(1, 0), put_capsule(3, 16)
    assert gaps(run()) == [("Nothing was recorded from 0:07 to 0:16.", 8, 8)]
    put_capsule(2, 8)
    assert gaps(run()) == []


def test_a_lost_series_shows_in_the_numbering_while_another_camera_runs(put_capsule, run):
    put_capsule(1, 0), put_capsule(2, 0), put_capsule(4, 8)
    assert gaps(run()) == [("Series 3 is missing, by the numbering.", None, None)]


def test_a_silent_capsule_leaves_gaps_and_many_are_summed(put_capsule, run):
    put_capsule(1, 0, (1, 1, 1, 20, *(1, 1, 101) * 8))
    found = gaps(run())
    assert (len(found), sum(length_s for *_, length_s in found)) == (5, 800)


def test_a_camera_whose_clock_was_reset_is_a_gap(put_capsule, run):
    put_capsule(1, 0), put_capsule(2, (datetime(2000, 1, 1) - NOON).total_seconds())
    examination = run()
    [(cause, start_s, _)] = gaps(examination)
    assert cause.startswith("Recording 1 of series 2 cannot be scored. By its clock")
    assert (start_s, examination.analysis.findings.duration_s) == (None, 8)


def test_recordings_that_are_too_long_together_are_refused_unread(put, run):
    put(0, 1, NumberOfFrames=1_500_000), put(1, 2, NumberOfFrames=1_500_000)
    with pytest.raises(RecordingError, match="frames together"):
        run()


@pytest.mark.parametrize("is_timed", [True, False])
def test_single_images_beside_a_capsule_recording_count(put_capsule, run, tmp_path, is_timed):
    put_capsule(1, 0)
    path = put_capsule(2, 8)
    dataset = dcmread(path)
    path.unlink()
    frame = next(encaps.generate_frames(dataset.PixelData, number_of_frames=8))
    del dataset.NumberOfFrames, dataset.FrameTimeVector
    dataset.SOPClassUID, dataset.PixelData = (
        uid.VLEndoscopicImageStorage,
        encaps.encapsulate([frame]),
    )
    for number in (*range(1, 31), *range(34, 54)):
        dataset.SOPInstanceUID, dataset.InstanceNumber = f"1.2.2.{number}", number
        moment = NOON + timedelta(seconds=7 + number * is_timed)
        dataset.AcquisitionDateTime = f"{moment:%Y%m%d%H%M%S}"
        dataset.save_as(tmp_path / f"{number}.dcm", enforce_file_format=True)
    examination = run()
    assert (examination.analysis.findings.frames_analysed, gaps(examination)) == (
        (58, [("3 capsule images are missing after 0:37, by the numbering.", 37, 3)])
        if is_timed
        else (8, [("50 capsule images do not each say when they were taken.", None, None)])
    )
