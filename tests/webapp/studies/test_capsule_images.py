import json
import random

import pytest
from click.testing import CliRunner
from django.utils import timezone
from pydicom import dcmread

from dicom_node.objects import image_series
from tests.dicom_node.objects import validation_errors
from tests.webapp import recordings
from tests.webapp.operations.ageing import expire
from webapp.cli import main
from webapp.studies.analysis import capsule_images
from webapp.studies.models import Study

COUNT = 16


@pytest.fixture(autouse=True)
def short_recordings(monkeypatch):
    monkeypatch.setattr(image_series, "FEWEST_IMAGES", COUNT - 4)


@pytest.fixture(scope="module")
def whole(tmp_path_factory):
    return recordings.capsule(tmp_path_factory.mktemp("whole") / "capsule.dcm", COUNT)


@pytest.fixture(scope="module")
def images(tmp_path_factory, whole):
    return recordings.single_images(whole, tmp_path_factory.mktemp("images"))


def analyze(*arguments):
    result = CliRunner().invoke(main, ["analyze", "--json", *map(str, arguments)])
    assert result.exit_code == 0, result.output
    return json.loads(result.stdout)


def test_a_folder_of_images_scores_like_the_one_object(images, whole, tmp_path):
    assert analyze(images[0].parent, "--out", tmp_path) == analyze(whole)
    assert [
        validation_errors(tmp_path / name) for name in ("report.dcm", "segmentation-1.dcm")
    ] == [[], []]


def test_images_make_one_result_that_cites_them_and_late_ones_supersede_it(
    push, work, pacs, images
):
    for path in random.Random(0).sample(images[:-2], COUNT - 2) + images[:3]:
        study = push(path)
    assert study.due_at > timezone.now()
    assert study.events.count() == 2
    work()
    study.refresh_from_db()
    assert (study.state, study.result.findings.frames_analysed) == ("delivered", COUNT - 2)

    sent = [dcmread(path) for path in pacs.received()]
    shown = {f"1.2.{each.time_s + 1:.0f}" for each in study.result.key_pictures.all()}
    for modality in ("SEG", "ES"):
        cited = [each.SourceImageSequence[0] for each in sent[1:] if each.Modality == modality]
        assert {each.ReferencedSOPInstanceUID for each in cited} == shown
    [report] = [each for each in sent if each.Modality == "SR"]
    named = {each.value for each in report.iterall() if each.keyword == "ReferencedSOPInstanceUID"}
    ours = {each.SOPInstanceUID for each in sent}
    assert named - ours == shown | {"1.2.1", f"1.2.{COUNT - 2}"}

    for path in images[-2:]:
        push(path)
    work()
    study.refresh_from_db()
    assert (study.results.count(), study.result.findings.frames_analysed) == (2, COUNT)


def test_an_image_that_comes_during_the_joining_voids_it(push, images):
    for path in images[:-1]:
        push(path)
    Study.objects.update(due_at=timezone.now())
    claimed = Study.objects.claim_next()
    push(images[-1])
    assert not capsule_images.join_capsule_images(claimed, [])
    assert claimed.instances.count() == COUNT


def test_a_handful_is_skipped_and_more_count_beside_a_recording(push, work, images, whole):
    study = [push(path) for path in images[:5]][-1]
    work()
    study.refresh_from_db()
    assert study.state == "skipped"
    for paths, frames in [([whole], COUNT), (images[5:-1], 2 * COUNT - 1)]:
        list(map(push, paths))
        work()
        study.refresh_from_db()
        assert study.result.findings.frames_analysed == frames


def test_retention_removes_them_and_they_are_scored_again_only_when_all_are_back(
    push, work, stored, images
):
    list(map(push, images[:-1]))
    work()
    expire()
    assert not stored("received")
    list(map(push, images[1:]))
    work()
    assert Study.objects.get().state == "failed"
    push(images[0])
    work()
    assert Study.objects.get().result.findings.frames_analysed == COUNT
