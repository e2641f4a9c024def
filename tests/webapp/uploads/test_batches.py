"""Several videos of one procedure, of which some are lost, and later mended."""

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from hypothesis import given, strategies

from tests.webapp.uploads.test_uploads import PATIENT, begin, put
from tests.webapp.uploads.videos import encode, file_all
from webapp.studies.gaps import known_gaps, note_damage
from webapp.studies.models import Instance, Study
from webapp.uploads import batches, gaps
from webapp.uploads.models import BatchVideo

pytestmark = pytest.mark.django_db(transaction=True)


@pytest.fixture(scope="module")
def whole(tmp_path_factory):
    folder = tmp_path_factory.mktemp("whole")
    return {
        name: encode(folder / name, "libx264", count=count).read_bytes()
        for count, name in enumerate(["a.mp4", "b.mp4", "c.mp4"], 8)
    }


def cut(files, name):
    return files | {name: files[name][: len(files[name]) // 2]}


@pytest.fixture
def by_page(client_as):
    client = client_as("clinician")

    def send(files, lost=(), **fields):
        batch = f"{len(files)}-{sum(map(len, files.values()))}" if len(files) > 1 else ""
        for number, (name, content) in enumerate(files.items(), 1):
            if name not in lost:
                place = {"name": name, "batch": batch, "number": number, "count": len(files)}
                put(
                    client,
                    begin(client, len(content), **PATIENT | place | fields).json(),
                    0,
                    content,
                )
                file_all()

    send.client = client
    return send


@pytest.fixture
def by_api(client, bearer):
    headers = bearer("upload")

    def send(files, one_name="", **fields):
        patient = {"family_name": "Ito", "patient_id": "9", "batch": "b"}
        for name, content in files.items():
            file = SimpleUploadedFile(one_name or name, content)
            answer = client.post(
                "/api/v1/uploads", patient | fields | {"file": file}, headers=headers
            )
            file_all()
        return answer

    return send


def standing():
    """Of the one study that counts: how many videos it has, and its gaps."""
    study = Study.objects.exclude(state="withdrawn").get()
    causes = [gap.cause.partition(".")[0] for gap in known_gaps(study)]
    return study.instances.filter(replaced=False).count(), causes


@pytest.mark.parametrize("way", ["by_page", "by_api"])
@pytest.mark.parametrize(("number", "name"), [(1, "a.mp4"), (3, "c.mp4")])
def test_a_truncated_video_is_a_gap_and_the_mended_set_closes_it(request, whole, way, number, name):
    send = request.getfixturevalue(way)
    send(cut(whole, name))
    assert standing() == (2, [f"Video {number} of the upload was not taken"])
    send(whole)
    assert (standing(), Study.objects.count()) == ((3, []), 1)


def test_the_gap_reaches_the_result_and_the_mended_video_alone_closes_it(by_page, whole, work):
    by_page(cut(whole, "b.mp4"))
    work()
    [gap] = Study.objects.get().result.findings.gaps
    assert "Video 2" in gap.cause and "cut short" in gap.cause
    by_page({"b.mp4": whole["b.mp4"]})
    work()
    result = Study.objects.get().result
    assert (len(result.source_uids), result.findings.gaps) == (3, [])


def test_a_video_that_never_begins_is_waited_for_and_is_a_gap(by_page, whole):
    by_page(whole, lost=["c.mp4"])
    assert standing() == (2, ["Video 3 of the upload has not come"])
    assert not Study.objects.due().exists()
    by_page(whole, lost=["a.mp4", "b.mp4"])
    assert standing() == (3, []) and Study.objects.due().exists()


def test_a_video_whose_damage_only_the_analysis_found_is_replaced(by_page, whole):
    by_page(whole | {"b.mp4": whole["b.mp4"] + b"\0\0\0\x08free"})
    study = Study.objects.get()
    note_damage(study, [study.instances.order_by("id")[1].uid])
    by_page(whole)
    assert (standing(), study.instances.get(replaced=True).damaged) == ((3, []), True)


def test_a_set_that_cannot_join_the_first_study_replaces_it(by_page, whole):
    by_page(cut(whole, "b.mp4"))
    by_page(whole, accession_number="TYPED NOW")
    first, second = Study.objects.order_by("id")
    assert (standing(), second.accession_number) == ((3, []), "TYPED NOW")
    assert first.reason.startswith(f"Replaced by study {second.pk}")


some_videos = strategies.lists(
    strategies.builds(
        BatchVideo,
        pk=strategies.uuids().map(int),
        name=strategies.sampled_from("abc"),
        digest=strategies.sampled_from("123"),
        instance=strategies.builds(Instance, damaged=strategies.booleans()),
    ),
    min_size=1,
    max_size=3,
)


@given(some_videos, some_videos, strategies.booleans())
def test_no_study_is_replaced_by_a_set_that_lacks_one_of_its_sound_videos(new, old, is_same_day):
    brought = {each.name for each in new} | {each.digest for each in new}
    if any(not each.is_lacking and brought.isdisjoint([each.name, each.digest]) for each in old):
        assert not gaps._replaces(new, old, is_same_day)


def test_another_procedure_of_that_day_closes_no_gap(by_page, whole):
    by_page(cut({name: whole[name] for name in ("a.mp4", "b.mp4")}, "b.mp4"))
    by_page({"c.mp4": whole["c.mp4"]})
    assert [len(known_gaps(each)) for each in Study.objects.order_by("id")] == [1, 0]


def test_the_next_video_of_the_same_name_is_not_taken_for_the_mended_one(by_api, whole):
    by_api(cut(whole, "a.mp4"), one_name="video.mp4")
    assert standing() == (2, ["Video 1 of the upload was not taken"])
    by_api({"a.mp4": whole["a.mp4"]}, one_name="video.mp4")
    assert standing() == (3, [])


def test_a_mended_video_of_another_name_is_known_by_its_beginning(by_api, whole, monkeypatch):
    monkeypatch.setattr(batches, "_HEAD_BYTES", 2048)
    by_api(cut(whole, "b.mp4"))
    by_api({"whole b.mp4": whole["b.mp4"]})
    assert standing() == (3, [])


def test_an_empty_last_video_is_a_gap_and_an_impossible_date_is_refused(by_api, whole):
    assert by_api(whole | {"c.mp4": b""}).status_code == 422
    assert standing() == (2, ["Video 3 of the upload was not taken"])
    for field in ("performed_on", "birth_date"):
        for day in ("11/31/2026", "2026-11-31"):
            assert field in by_api({"c.mp4": whole["c.mp4"]}, **{field: day}).json()["detail"]


def test_a_dicom_recording_that_was_given_up_is_a_gap_until_it_comes(
    by_page, push, video, second_video
):
    study, content = push(video), second_video.read_bytes()
    places = begin(by_page.client, len(content)).json()
    put(by_page.client, places, 0, content[:-100])
    by_page.client.post(places["cancel"])
    assert len(known_gaps(study)) == 1
    assert not known_gaps(push(second_video))
