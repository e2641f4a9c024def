"""Ask for old studies to be analysed by the active bundle, and see how that goes."""

from datetime import date

from django.db import transaction
from django.db.models import F, Q, QuerySet
from django.utils import timezone

from ml.findings import Verdict
from webapp.audit.actions import Action
from webapp.bundles.active import active_bundle
from webapp.bundles.chores import problem_counts, tally
from webapp.bundles.models import Reanalysis
from webapp.bundles.switching import Note
from webapp.celery import Queue, wake
from webapp.studies.models import Study

QUEUED_AT_ONCE = 2000


def outdated_studies() -> QuerySet[Study]:
    """Those whose result is another bundle's or has no masks, and whose video is still here."""
    analysed = Study.objects.filter(result__isnull=False, video_removed_at=None)
    is_current = Q(result__findings_json__bundle__digest=active_bundle().digest)
    return analysed.filter(~is_current | Q(result__masks_file=""))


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
    """A study in hand keeps its old result too."""
    count, _ = Reanalysis.objects.exclude(due_at=None).delete()
    if count:
        note(Action.REANALYSIS_ASKED, detail=f"Stopped with {count} to go.")
    return count


def reanalysis_progress() -> dict[str, object]:
    changed = ~Q(verdict_before=F("verdict_after"))
    counts = tally(
        Reanalysis.objects.all(),
        replaced=~Q(verdict_after=""),
        changed=changed,
        no_longer_adequate=changed & Q(verdict_before=Verdict.ADEQUATE),
    )
    return {**counts, "problems": problem_counts(Reanalysis.objects.all())}
