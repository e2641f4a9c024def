"""Ask for old studies to be analysed by the active bundle, and see how that goes."""

from datetime import date

from django.db import transaction
from django.db.models import F, Q, QuerySet
from django.utils import timezone

from ml.errors import InputError
from ml.findings import RULES, Verdict
from webapp.audit.actions import Action
from webapp.bundles.active import active_bundle
from webapp.bundles.models import BatchReanalysis, Reanalysis
from webapp.bundles.switching import Note
from webapp.jobs.celery import Queue, wake
from webapp.jobs.optional import problem_counts, tally
from webapp.review.models import Draft
from webapp.studies.models import Delivery, Result, Study
from webapp.studies.models.study import COUNTS_IN_RATES

QUEUED_AT_ONCE = 2000
OVERTAKEN = "A late recording arrived, and the study's own analysis counts."


def is_outdated(result: Result) -> bool:
    """Made by another bundle or by older rules, or without masks."""
    return not _current_results().filter(pk=result.pk).exists()


def outdated_studies() -> QuerySet[Study]:
    analysed = Study.objects.filter(COUNTS_IN_RATES, result__isnull=False, video_removed_at=None)
    return analysed.exclude(result__in=_current_results())


def replaceable_result(study: Study) -> Result:
    if study.quarantine_number or study.is_withdrawn:
        raise InputError("The study is withdrawn or held apart.")
    if study.result is None or study.in_progress:
        raise InputError(OVERTAKEN)
    if study.video_removed_at:
        raise InputError("The video has been removed.")
    if Draft.objects.filter(result=study.result).exists():
        raise InputError("A clinician has unsigned corrections to the present result.")
    unsent = (Delivery.Outcome.PENDING, Delivery.Outcome.FAILED)
    if study.result.deliveries.filter(outcome__in=unsent).exists():
        raise InputError("The present result has not reached the archive yet.")
    return study.result


@transaction.atomic
def reanalyse_study(study_id: int, note: Note) -> None:
    """For a clinician, ahead of any batch. Asking again while it waits changes nothing."""
    study = Study.objects.select_for_update().get(pk=study_id)
    if study.report:
        raise InputError("The study is signed, and its report stays as it is.")
    if not is_outdated(replaceable_result(study)):
        raise InputError("The result is up to date.")
    Reanalysis.objects.filter(study=study, due_at=None).delete()
    row, is_new = Reanalysis.objects.get_or_create(study=study, defaults={"due_at": timezone.now()})
    if is_new or row.in_batch:
        Reanalysis.objects.filter(pk=row.pk).update(in_batch=False)
        note(Action.REANALYSIS_ASKED, study, detail=f"By {active_bundle()}.")
        wake(Queue.ANALYSIS)


def reanalysis_of(study: Study) -> Reanalysis | None:
    """It waits or runs while it has a `due_at`. After that, a `problem` says why it failed."""
    return Reanalysis.objects.filter(study=study).first()


def ask_reanalysis(since: date | None, until: date | None, signed: bool, note: Note) -> int:
    """In short transactions, since on SQLite receipt waits for each."""
    studies = outdated_studies().filter(performed_on__range=(since or date.min, until or date.max))
    chosen = list((studies if signed else studies.filter(report=None)).values_list("pk", flat=True))
    if chosen:
        asked = {"since": since and str(since), "until": until and str(until), "signed": signed}
        note(Action.REANALYSIS_ASKED, detail=f"{len(chosen)} by {active_bundle()}.", new=asked)
        Reanalysis.objects.filter(due_at=None).delete()  # the last run's tally
        now = timezone.now()
        for start in range(0, len(chosen), QUEUED_AT_ONCE):
            batch = chosen[start : start + QUEUED_AT_ONCE]
            rows = [Reanalysis(study_id=study, due_at=now) for study in batch]
            Reanalysis.objects.bulk_create(rows, ignore_conflicts=True)
        wake(Queue.ANALYSIS)
    return len(chosen)


@transaction.atomic
def stop_reanalysis(note: Note) -> int:
    """A study that is being analysed keeps its old result too."""
    count, _ = BatchReanalysis.objects.exclude(due_at=None).delete()
    if count:
        note(Action.REANALYSIS_ASKED, detail=f"Stopped with {count} to go.")
    return count


def reanalysis_progress() -> dict[str, object]:
    changed = ~Q(verdict_before=F("verdict_after"))
    counts = tally(
        BatchReanalysis.objects.all(),
        replaced=~Q(verdict_after=""),
        changed=changed,
        no_longer_adequate=changed & Q(verdict_before=Verdict.ADEQUATE),
    )
    return {**counts, "problems": problem_counts(BatchReanalysis.objects.all())}


def _current_results() -> QuerySet[Result]:
    return Result.objects.exclude(masks_file="").filter(
        findings_json__bundle__digest=active_bundle().digest, findings_json__rules__gte=RULES
    )
