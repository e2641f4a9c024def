import socket
import subprocess
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from datetime import UTC, date, datetime

import highdicom as hd
import numpy as np
import pydicom
import pytest
from pydicom import uid
from pydicom.sr.codedict import codes as standard

from clearlumen.plain_video import describe_video_file
from dicom_node.errors import DicomError
from dicom_node.objects.header import read_header, summarise
from dicom_node.results import codes, writer
from dicom_node.results.context import Patient
from dicom_node.results.images import Illustration
from dicom_node.results.refiling import refile_results
from dicom_node.results.retraction import write_retraction
from dicom_node.services.scu import Peer, store
from dicom_node.services.stand_in import StandInPacs
from ml.findings import NOTICE, CapsuleFindings, ColonoscopyFindings, KeyFrame, Segment
from tests.dicom_node.objects import (
    COLUMNS,
    ROWS,
    dataset,
    distance,
    picture,
    run,
    validation_errors,
    video_bytes,
)
from tests.needs import program

COMMON = {
    "frames_analysed": 300,
    "frames_usable": 280,
    "duration_s": 61.2,
    "bundle": {"name": "default", "version": "3", "architecture": "fast", "digest": "ab" * 32},
}
SEGMENTS = {
    "right": {"score": 1, "range": (1, 2), "start_s": 0, "end_s": 20.2, "rule": "Over 20% at 1."},
    "transverse": {"score": 0, "range": (0, 0), "start_s": 20.2, "end_s": 40},
    "left": {"score": 3, "range": (3, 3), "start_s": 40, "end_s": 61, "shares": (0, 0, 0.25, 0.75)},
}
COLONOSCOPY = ColonoscopyFindings(
    verdict="inadequate",
    reasons=["The right colon scores below 2.", "So does the transverse colon."],
    total=4,
    segments=SEGMENTS,
    cecum="recognised",
    landmarks={"left": {"time_s": 40, "earliest_s": 35, "latest_s": 44, "source": "estimated"}},
    withdrawal_s=61,
    **COMMON,
)
NOTHING_SCORED = ColonoscopyFindings(
    verdict="indeterminate",
    reasons=["No frame is usable."],
    total=None,
    segments={name: dict.fromkeys(["score", "range", "start_s", "end_s"]) for name in Segment},
    cecum="unknown",
    **COMMON,
)
CAPSULE = CapsuleFindings(
    verdict="adequate",
    reasons=[],
    score=2,
    visibility=0.8125,
    band_shares=(0, 0.25, 0.5, 0.25),
    clips=[3, None, 0],
    method="thresholds",
    stuck=[{"start_s": 10, "end_s": 50}],
    **COMMON,
)
SUMMARY = Illustration(picture(1), f"The verdict.\n\n{'A long reason. ' * 8}", is_anonymous=True)


def source(**attributes):
    return summarise(dataset(**{"NumberOfFrames": 1530, "PatientID": "P1"} | attributes))


def key_frame(frame_number, recording=0, segment=Segment.RIGHT, size=(ROWS, COLUMNS)):
    image = picture(frame_number)[: size[0], : size[1]]
    mask = np.zeros(size, bool)
    mask[5:20, 3 : 10 + frame_number % 30] = True
    return KeyFrame(recording, frame_number, frame_number / 25, image, mask, 1, 0.5, segment)


def write_results(*arguments, **options):
    """With plain pictures. Those that a PACS gets are drawn a layer above."""

    def illustrate(frame):
        return Illustration(frame.image, "A caption", frame.text_checked)

    return writer.write_results(*arguments, summary=SUMMARY, illustrate=illustrate, **options)


def named(files, name):
    return [path for path in files.paths if path.name.startswith(name)]


def groups_of(path):
    content = hd.sr.srread(path).content
    groups = content.get_image_measurement_groups()
    return {group.tracking_identifier: group for group in groups}


def values_of(group):
    return {each.name.value: each.value for each in group.get_measurements()} | {
        each.name.value: each.value.value for each in group.get_qualitative_evaluations()
    }


def texts_of(group, name):
    return [each.value for each in group[0].ContentSequence.find(name)]


def masks_of(path, header, frame_numbers):
    masks = hd.seg.segread(path).get_pixels_by_source_frame(
        source_sop_instance_uid=header.instance_uid, source_frame_numbers=frame_numbers
    )
    return masks[..., 0].astype(bool)


def assert_valid(files):
    assert {path.name: errors for path in files.paths if (errors := validation_errors(path))} == {}


def test_a_colonoscopy_report_reads_back(tmp_path):
    files = write_results([source()], COLONOSCOPY, [key_frame(26)], tmp_path, seed="1")
    groups = groups_of(files.report)
    overall = groups["Bowel preparation"]
    assert values_of(overall) == {
        "BBPS-TOTAL": 4,
        "VERDICT": "INADEQUATE",
        "BORDERLINE": standard.SCT.No.value,
        "CECUM": "RECOGNISED",
        "WITHDRAWAL": 61,
        "DURATION": 61.2,
        "FRAMES-ANALYSED": 300,
        "FRAMES-USABLE": 280,
    }
    assert texts_of(overall, codes.REASON) == COLONOSCOPY.reasons
    assert texts_of(overall, standard.DCM.Comment) == [NOTICE]
    for segment, expected in COLONOSCOPY.segments.items():
        group = groups[codes.SITES[segment].meaning]
        read = values_of(group)
        assert group.finding_sites[0].value == codes.SITES[segment]
        assert read["BBPS-SEGMENT"] == expected.score
        assert (read["SCORE-LOW"], read["SCORE-HIGH"]) == expected.range
        assert (read["START"], read["END"]) == (expected.start_s, expected.end_s)
    assert values_of(groups["Left colon"]).items() >= {"SHARE-3": 75, "START-LATEST": 44}.items()
    assert pydicom.dcmread(files.report).VerificationFlag == "UNVERIFIED"
    assert_valid(files)
    dump = run("dsrdump", files.report)
    assert dump.returncode == 0
    assert not [line for line in dump.stdout.splitlines() if line.startswith(("W:", "E:"))]


def test_the_report_is_one_that_viewers_can_read(tmp_path):
    findings = COLONOSCOPY.model_copy(update={"withdrawal_s": 61.00000001, "duration_s": 61.2345})
    frames = [replace(key_frame(2), is_cecum=True), key_frame(26)]
    files = write_results([source()], findings, frames, tmp_path, seed="1")
    report = hd.sr.srread(files.report)
    assert report.ContentTemplateSequence[0].TemplateIdentifier == "1500"
    assert report.ConceptNameCodeSequence[0].CodingSchemeDesignator == "99CLEARLUMEN"
    values = [(each.keyword, each.value) for each in report.iterall()]
    assert ("ContinuityOfContent", "CONTINUOUS") not in values
    assert ("ReferencedSOPClassUID", uid.SegmentationStorage) not in values
    assert values.count(("TextValue", f"bundle_sha256={'ab' * 32}")) == 1
    numbers = {str(value) for keyword, value in values if keyword == "NumericValue"}
    assert {"4", "61", "61.2"} <= numbers
    [summary] = report.content[0].ContentSequence.find(standard.DCM.Finding)
    assert summary.value.split() == SUMMARY.text.split()
    assert max(map(len, summary.value.splitlines())) <= 72
    groups = groups_of(files.report)
    landmarks = [values_of(groups[f"Key frame {n}"]).get("LANDMARK") for n in (1, 2)]
    assert landmarks == [standard.SCT.Cecum.value, None]
    page = run("dsr2html", files.report).stdout
    assert page.index("The verdict.") < page.index("BBPS total score")


def test_the_summary_is_the_first_image_of_the_key_images(tmp_path):
    files = write_results(
        [source()], COLONOSCOPY, [key_frame(2), key_frame(26)], tmp_path, seed="1"
    )
    images = [pydicom.dcmread(path) for path in files.paths[:3]]
    assert len({each.SeriesInstanceUID for each in images}) == 1
    assert [each.InstanceNumber for each in images] == [1, 2, 3]
    assert images[0].ImageComments.startswith("The verdict.")


@pytest.mark.parametrize("located", [{}, {"segments": SEGMENTS, "total": 4, "colon_located": True}])
def test_a_capsule_report_reads_back(tmp_path, located):
    findings = CapsuleFindings(**CAPSULE.model_dump() | {"verdict": "inadequate"} | located)
    files = write_results([source()], findings, [key_frame(7, segment=None)], tmp_path, seed="1")
    groups = {name: values_of(group) for name, group in groups_of(files.report).items()}
    overall = groups["Bowel preparation"]
    assert (overall["CCCLEAR-OVERALL"], overall["VISIBILITY"]) == (2, 81.2)
    assert [overall[f"SHARE-{band}"] for band in range(4)] == [0, 25, 50, 25]
    assert [groups[f"Clip {n}"].get("CCCLEAR-CLIP") for n in (1, 2, 3)] == [3, None, 0]
    assert groups["Stuck in a poor view 1"] == {"START": 10, "END": 50}
    assert overall.get("CCCLEAR-TOTAL") == located.get("total")
    assert_valid(files)


def test_every_object_cites_the_right_frame_of_the_right_video(tmp_path):
    sources = [source(), source()]
    frames = [key_frame(2), key_frame(26), key_frame(1530), key_frame(2, recording=1)]
    files = write_results(sources, COLONOSCOPY, frames[::-1], tmp_path, seed="1")
    groups = groups_of(files.report)
    assert len(named(files, "segmentation")) == 2
    for number, frame in enumerate(sorted(frames, key=lambda each: each.time_s), 1):
        video, path = sources[frame.recording], named(files, "segmentation")[frame.recording]
        expected = video.instance_uid, frame.frame_number
        assert np.array_equal(masks_of(path, video, [frame.frame_number])[0], frame.mask)

        image = pydicom.dcmread(named(files, "key-image")[number - 1])
        cited = image.SourceImageSequence[0]
        assert (cited.ReferencedSOPInstanceUID, cited.ReferencedFrameNumber) == expected
        assert distance(image.pixel_array[32:], frame.image[32:]) < 2

        group = groups[f"Key frame {number}"]
        [cited] = group.source_images
        assert (cited.referenced_sop_instance_uid, *cited.referenced_frame_numbers) == expected
        [shown] = group[0].ContentSequence.find(standard.DCM.IllustrationOfROI)
        assert shown.referenced_sop_instance_uid == image.SOPInstanceUID
    assert_valid(files)
    assert "Error" not in run("dcentvfy", *files.paths).stdout


@pytest.mark.parametrize("size", [(ROWS, COLUMNS), (21, 13)])
def test_masks_of_any_size_and_empty_ones_read_back(tmp_path, size):
    video, dirty = source(), key_frame(2, size=size)
    clean = replace(dirty, frame_number=1, mask=np.zeros(size, bool))
    for frames in ([clean], [clean, dirty]):
        files = write_results([video], COLONOSCOPY, frames, tmp_path, seed="1")
        masks = masks_of(
            named(files, "segmentation")[0], video, [each.frame_number for each in frames]
        )
        assert np.array_equal(masks, [each.mask for each in frames])
        assert_valid(files)


@pytest.mark.parametrize(
    ("findings", "architecture", "is_map"),
    [(COLONOSCOPY, "paper", True), (COLONOSCOPY, "fast", False), (CAPSULE, "paper", False)],
)
def test_a_class_activation_map_is_called_one(tmp_path, findings, architecture, is_map):
    bundle = findings.bundle.model_copy(update={"architecture": architecture})
    findings = findings.model_copy(update={"bundle": bundle})
    files = write_results([source()], findings, [key_frame(1)], tmp_path, seed="1")
    written = pydicom.dcmread(named(files, "segmentation")[0])
    segment = written.SegmentSequence[0].get("SegmentDescription", "")
    for description in (written.SeriesDescription, written.ContentDescription, segment):
        assert ("Class activation map" in description) == is_map
    assert_valid(files)


def test_a_turned_frame_is_shown_upright_and_segmented_as_stored(tmp_path):
    video, stored = source(PixelAspectRatio=[45, 64]), key_frame(2)
    upright = {"image": np.rot90(stored.image), "mask": np.rot90(stored.mask)}
    turned = replace(stored, **upright, stored_mask=stored.mask)
    files = write_results([video], COLONOSCOPY, [turned], tmp_path, seed="1")
    assert np.array_equal(masks_of(named(files, "segmentation")[0], video, [2])[0], stored.mask)
    assert pydicom.dcmread(named(files, "segmentation")[0]).PixelAspectRatio == [45, 64]
    image = pydicom.dcmread(named(files, "key-image")[0])
    assert image.pixel_array.shape == (COLUMNS, ROWS, 3)
    assert image.SourceImageSequence[0].SpatialLocationsPreserved == "NO"
    assert_valid(files)


def test_only_an_image_that_was_searched_for_text_is_declared_free_of_it(tmp_path):
    frames = [replace(key_frame(1), text_checked=True), key_frame(2)]
    files = write_results([source()], COLONOSCOPY, frames, tmp_path, seed="1")
    declared = [
        pydicom.dcmread(path).get("BurnedInAnnotation") for path in named(files, "key-image")
    ]
    assert declared == ["NO", None]


def test_without_key_frames_there_is_only_a_summary_and_a_report(tmp_path):
    files = write_results([source()], NOTHING_SCORED, [], tmp_path, seed="1")
    assert files.paths == [tmp_path / "summary.dcm", files.report]
    groups = groups_of(files.report)
    assert values_of(groups["Bowel preparation"])["VERDICT"] == "INDETERMINATE"
    assert "BBPS-SEGMENT" not in values_of(groups["Right colon"])
    assert_valid(files)


def test_the_seed_decides_the_uids_and_a_new_report_names_its_predecessor(tmp_path):
    sources, created = [source()], datetime(2024, 5, 6, 7, 8, 9)

    def write(folder, **options):
        return write_results(
            sources, COLONOSCOPY, [key_frame(2)], tmp_path / folder, created=created, **options
        )

    first, again = write("a", seed="1"), write("b", seed="1")
    later = write("c", seed="2", predecessor=first.report)
    assert [path.read_bytes() for path in first.paths] == [p.read_bytes() for p in again.paths]
    assert len({pydicom.dcmread(path).SOPInstanceUID for path in first.paths + later.paths}) == 8
    assert predecessors_of(later.report) == [first.report_uid]
    assert_valid(later)


def test_results_join_the_study_and_are_known_when_they_come_back(tmp_path):
    video = source(
        SpecificCharacterSet="ISO_IR 144",
        PatientName="Иванов^Пётр",
        PatientSex="male",
        PatientBirthDate="unknown",
        IssuerOfPatientID="CLINIC",
        AccessionNumber="A1",
        StudyDate="20240131",
        StudyTime="0915",
    )
    files = write_results([video], COLONOSCOPY, [key_frame(2)], tmp_path, seed="1")
    assert_valid(files)
    with StandInPacs(tmp_path / "pacs") as pacs:
        store(pacs.peer, files.paths, calling_ae_title="NODE")
        headers = [read_header(path) for path in pacs.received()]
    assert [header.is_ours for header in headers] == [True] * 4
    for name in (
        "study_uid",
        "patient_name",
        "patient_id_issuer",
        "accession_number",
        "study_time",
    ):
        assert {getattr(header, name) for header in headers} == {getattr(video, name)}


@pytest.mark.parametrize("accepted", ["--accept-all", "--prefer-uncompr", "--implicit"])
def test_results_reach_dcmtk_in_the_syntax_that_it_accepts(tmp_path, accepted):
    video, frame, archive = source(), key_frame(2), tmp_path / "archive"
    files = write_results([video], COLONOSCOPY, [frame], tmp_path, seed="1")
    archive.mkdir()
    # storescp cannot be told to listen on loopback alone, so it is handed the connection.
    command = [program("storescp"), "--inetd", accepted, "-od", archive]
    with socket.create_server(("127.0.0.1", 0)) as listener, ThreadPoolExecutor() as pool:
        listener.settimeout(30)
        peer = Peer("PACS", *listener.getsockname())
        delivery = pool.submit(store, peer, files.paths, calling_ae_title="NODE")
        with listener.accept()[0] as connection:
            subprocess.run(command, stdin=connection, cwd=tmp_path, timeout=60, check=True)
        delivery.result()
    [segmentation] = archive.glob("SG*")
    assert np.array_equal(masks_of(segmentation, video, [2])[0], frame.mask)
    assert [validation_errors(path) for path in archive.iterdir()] == [[]] * 4


def test_results_for_a_plain_video_file(tmp_path):
    (tmp_path / "a.mp4").write_bytes(video_bytes())
    video = describe_video_file(tmp_path / "a.mp4")
    assert_valid(write_results([video], COLONOSCOPY, [key_frame(2)], tmp_path / "out", seed="1"))


def test_a_single_frame_source_is_cited_without_a_frame_number(tmp_path):
    still = source(SOPClassUID=uid.VLEndoscopicImageStorage, NumberOfFrames=None)
    files = write_results([still], CAPSULE, [key_frame(1, segment=None)], tmp_path, seed="1")
    for path in files.paths:
        assert "ReferencedFrameNumber" not in {e.keyword for e in pydicom.dcmread(path).iterall()}
    assert_valid(files)


def test_a_name_in_iso_2022_ir_58_reaches_the_report(tmp_path):
    name = b"Wang^Li=" + b"^".join(b"\x1b$)A" + each.encode("gb2312") for each in "王丽")
    placeholder, path = "Q" * len(name), tmp_path / "source.dcm"
    dataset(SpecificCharacterSet=["", "ISO 2022 IR 58"], PatientName=placeholder).save_as(
        path, enforce_file_format=True
    )
    path.write_bytes(path.read_bytes().replace(placeholder.encode(), name))
    files = write_results([read_header(path)], COLONOSCOPY, [], tmp_path, seed="1")
    assert pydicom.dcmread(files.report).PatientName == "Wang^Li=王^丽"


def predecessors_of(path):
    [study] = pydicom.dcmread(path).PredecessorDocumentsSequence
    cited = (
        each for series in study.ReferencedSeriesSequence for each in series.ReferencedSOPSequence
    )
    return [each.ReferencedSOPInstanceUID for each in cited]


def test_a_retraction_names_its_predecessor_and_gives_no_verdict(tmp_path):
    video = source(PatientName="Family^Given")
    first = write_results([video], CAPSULE, [key_frame(2)], tmp_path, seed="1")
    files = write_retraction(
        [first.report],
        "A late video is damaged.",
        tmp_path,
        summary=SUMMARY,
        seed="2",
        created=datetime(2024, 5, 6, 7, 8),
    )
    image, earlier = pydicom.dcmread(files.paths[0]), pydicom.dcmread(first.paths[0])
    assert image.SeriesDescription == "Withdrawn 2024-05-06 07:08, bowel preparation"
    assert image.SeriesInstanceUID != earlier.SeriesInstanceUID
    [overall] = groups_of(files.report).values()
    assert values_of(overall) == {"RESULT-STATUS": "WITHDRAWN"}
    assert texts_of(overall, codes.WITHDRAWAL_REASON) == ["A late video is damaged."]
    assert predecessors_of(files.report) == [first.report_uid]
    header = read_header(files.report)
    assert (header.study_uid, header.patient_name) == (video.study_uid, "Family^Given")
    assert_valid(files)
    dump = run("dsrdump", files.report).stdout
    assert "Colon capsule endoscopy" in dump
    assert not [line for line in dump.splitlines() if line.startswith(("W:", "E:"))]


@pytest.mark.parametrize("from_stored_files", [False, True])
def test_results_under_a_corrected_patient(tmp_path, from_stored_files):
    video = source(PatientName="Wrong^Name", IssuerOfPatientID="WRONG", PatientSex="M")
    right, frames = Patient("Иванова^Анна", "P2", "", date(1960, 2, 3), "F"), [key_frame(2)]
    first = write_results([video], COLONOSCOPY, frames, tmp_path / "a", seed="1")
    if from_stored_files:
        files = refile_results(first.paths, right, tmp_path, seed="2")
    else:
        files = write_results([video], COLONOSCOPY, frames, tmp_path, patient=right, seed="2")
    for header in map(read_header, files.paths):
        who = header.patient_name, header.patient_id, header.patient_id_issuer
        assert Patient(*who, header.patient_birth_date, header.patient_sex) == right
        assert header.dataset.file_meta.MediaStorageSOPInstanceUID == header.instance_uid
    assert not any(b"wrong" in path.read_bytes().lower() for path in files.paths)
    old_uids = {read_header(path).instance_uid.encode() for path in first.paths}
    assert not any(each in path.read_bytes() for path in files.paths for each in old_uids)
    assert np.array_equal(masks_of(files.paths[-2], video, [2])[0], frames[0].mask)
    assert_valid(files)


@pytest.mark.parametrize(
    ("zone", "expected"),
    [
        ({"TimezoneOffsetFromUTC": "+1300"}, ("20240507", "010809", "+1300")),
        ({"AcquisitionDateTime": "20240506080000-0330"}, ("20240506", "083809", "-0330")),
        ({"TimezoneOffsetFromUTC": "CET"}, ("20240506", "120809", None)),
    ],
)
def test_results_are_timed_in_the_zone_of_their_source(tmp_path, zone, expected):
    created = datetime(2024, 5, 6, 12, 8, 9, tzinfo=UTC)
    files = write_results(
        [source(**zone)], COLONOSCOPY, [key_frame(2)], tmp_path, seed="1", created=created
    )
    for each in map(pydicom.dcmread, files.paths):
        assert (each.ContentDate, each.ContentTime, each.get("TimezoneOffsetFromUTC")) == expected


def test_two_patients_are_never_merged(tmp_path):
    with pytest.raises(DicomError, match="one patient"):
        write_results([source(), source(PatientID="P2")], CAPSULE, [], tmp_path, seed="1")
