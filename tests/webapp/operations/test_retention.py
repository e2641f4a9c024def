import shutil

import pytest
from django.conf import settings
from django.core.files.storage import default_storage
from django.utils import timezone
from playwright.sync_api import expect

from dicom_node.net import status
from dicom_node.objects.header import read_header
from dicom_node.services.commitment import Reference
from ml.errors import InputError
from tests.webapp import recordings
from tests.webapp.browser import check_accessibility
from tests.webapp.made import colonoscopy_result, make_study
from tests.webapp.operations.ageing import age, expire, set_policy
from webapp.accounts.roles import Role
from webapp.archives.commitment import what_is_here
from webapp.audit.actions import Action
from webapp.audit.models import Event
from webapp.bundles.models import Reanalysis
from webapp.operations.models import Policy, Promise
from webapp.operations.retention import removal
from webapp.operations.retention.removal import remove_what_is_due
from webapp.operations.retention.rules import due, preview
from webapp.review.models import Draft
from webapp.storage.erasure import Erasure
from webapp.studies.intake import Sender, receive
from webapp.studies.models import Origin, State, Study
from webapp.studies.outcomes import retry


def with_video(kind="video", **fields):
    study = make_study(**{"result": colonoscopy_result([3, 3, 3])} | fields)
    study.instances.create(uid="1.2.3", kind=kind, file="received/lost.dcm", size=10**9)
    return study


def reference(path):
    header = read_header(path)
    return Reference(header.sop_class_uid, header.instance_uid)


@pytest.fixture
def study(push, work, video):
    study = push(video)
    work()
    study.refresh_from_db()
    return study


def test_video_goes_only_under_a_policy_and_the_rest_stays(study, stored, client_as):
    results = stored("results")
    age()
    remove_what_is_due()
    Policy(days=30).save()
    remove_what_is_due()  # there is still time for second thoughts
    assert stored("received")
    expire()
    study.refresh_from_db()
    assert study.video_removed_at and study.state == State.DELIVERED
    assert not stored("received") and stored("results") == results
    assert study.events.filter(action=Action.VIDEO_REMOVED).count() == 1
    assert "Video removed" in client_as(Role.CLINICIAN).get(study.get_absolute_url()).text
    assert not due(Policy.current())


def test_what_is_still_needed_is_kept(transactional_db):
    going = [with_video(), with_video(state=State.FAILED), with_video(state="skipped", result=None)]
    for state in (State.RECEIVED, State.ANALYSING, State.FAILED):
        with_video(state=state, result=None)
    with_video(origin=Origin.UPLOADED), with_video(kind="still")
    Promise.objects.create(study=with_video())
    Reanalysis.objects.create(study=with_video(), due_at=timezone.now())
    Draft.objects.create(study=(drafted := with_video()), result=drafted.result, findings_json={})
    recent = with_video()
    age()
    recent.instances.create(uid="1.2.4", kind="still", file="received/late.dcm", size=1)
    shown = preview(Policy(days=30))
    assert (shown.studies, shown.unsigned, shown.size) == (3, 2, 3 * 10**9)
    assert list(shown.kept.values()) == [3, 1, 1, 1, 1]
    assert preview(Policy(days=30, uploads=True)).studies == 4
    set_policy()
    remove_what_is_due()
    assert set(Study.objects.exclude(video_removed_at=None)) == set(going)


def test_video_uploaded_into_an_archives_study_is_kept(
    study, second_video, work, stored, django_user_model
):
    user = django_user_model.objects.create(username="ana")
    path = shutil.copy(second_video, settings.HOME.spool / "upload")
    assert receive(path, read_header(path), Sender(user.username, "", Origin.UPLOADED)) == study
    work()
    expire()
    assert len(stored("received")) == 2
    assert preview(Policy(days=30, uploads=True)).studies == 1


@pytest.mark.parametrize("step", ["record", "remove_playback"])
def test_a_removal_that_is_cut_short_is_whole_or_not_begun(study, stored, monkeypatch, step):
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(removal, step, lambda *_, **__: 1 / 0)
        expire()
    study.refresh_from_db()
    assert bool(study.video_removed_at) == (step != "record") != bool(study.instances.get().file)
    assert stored("received")
    remove_what_is_due()
    assert not stored("received") and not Erasure.objects.exists()


def test_a_late_recording_is_not_scored_until_the_removed_one_is_back(
    study, push, work, video, second_video
):
    expire()
    push(second_video)
    work()
    study.refresh_from_db()
    assert (study.state, study.result) == (State.FAILED, None)
    assert "send the whole study again" in study.reason
    with pytest.raises(InputError, match="Retention has removed"):
        retry(study.pk, actor="test")
    push(video)
    work()
    study.refresh_from_db()
    assert (study.state, study.video_removed_at) == (State.DELIVERED, None)
    assert len(study.result.source_uids) == 2


def test_the_same_video_comes_back_and_another_under_its_uid_does_not(
    study, push, video, second_video, tmp_path
):
    expire()
    held = push(recordings.edited(second_video, tmp_path / "other.dcm", **recordings.uids(video)))
    assert held.quarantine_number and Study.objects.get(pk=study.pk).video_removed_at
    push(video)
    remove_what_is_due()
    again = Study.objects.get(pk=study.pk)
    assert (again.result, again.video_removed_at) == (study.result, None)
    assert default_storage.open(again.instances.get().file.name).read() == video.read_bytes()


def test_we_commit_only_to_what_we_will_keep(study, video):
    asked = [reference(video)]
    set_policy()
    assert what_is_here(asked).failed == {asked[0]: status.RESOURCE_LIMITATION}
    expire()
    assert what_is_here(asked).failed == {asked[0]: status.NO_SUCH_INSTANCE}


def test_an_earlier_commitment_is_honoured(study, video, stored):
    asked = [reference(video)]
    assert what_is_here(asked).held == asked
    expire()
    assert stored("received") and what_is_here(asked).held == asked


@pytest.mark.parametrize("days", ["0", "-1", "1.5", "soon", "9" * 30])
def test_a_period_that_makes_no_sense_is_not_saved(client_as, days):
    response = client_as(Role.ADMINISTRATOR).post("/retention/", {"days": days})
    assert "errorlist" in response.text and not Policy.objects.exists()


def test_an_administrator_previews_and_then_saves(browse):
    with_video(), with_video(origin=Origin.UPLOADED)
    age()
    page = browse(Role.ADMINISTRATOR)
    page.goto("/retention/")
    page.get_by_label("Days to keep video").fill("30")
    page.get_by_role("button", name="Preview").click()
    expect(page.get_by_text("953.7 MB")).to_be_visible()
    check_accessibility(page)
    assert not Policy.objects.exists()
    page.get_by_role("button", name="Remove video after 30 days").click()
    expect(page.get_by_role("heading", name="Video is removed after 30 days")).to_be_visible()
    entry = Event.objects.get(action=Action.SETTING_CHANGED)
    assert (entry.actor, entry.old["days"], entry.new["days"]) == ("administrator", None, 30)
