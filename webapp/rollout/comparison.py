"""Set two bundles to read the same signed studies, which neither has learnt from."""

from django.db import transaction
from django.db.models import Q
from django.utils import timezone

from ml.errors import BundleError, InputError
from ml.findings import RULES, Procedure, Verdict
from webapp.audit.actions import Action
from webapp.bundles.active import active_bundle
from webapp.bundles.models import Comparison, KnownBundle, Prediction
from webapp.bundles.registry import bundle_of
from webapp.bundles.switching import Note, check_usable
from webapp.jobs.celery import Queue, wake
from webapp.labelling.pseudonyms import Pseudonyms
from webapp.labelling.signed import signed_studies

USUAL_STUDIES, MOST_STUDIES = 100, 1000


def start_comparison(candidate: KnownBundle, most: int, note: Note) -> Comparison:
    """On the studies signed last. Predictions from earlier comparisons are used again."""
    baseline = active_bundle()
    if candidate == baseline:
        raise BundleError(f"{candidate} is the active bundle. Choose another to compare with it.")
    check_usable(candidate)
    reports, trained_on = _choose_reports([candidate, baseline], most)
    if not reports:
        raise InputError(
            "No signed study can be used: it needs a verdict, its video and no exclusion"
            + (f", and these bundles learnt from all {trained_on} such." if trained_on else ".")
        )
    with transaction.atomic():
        comparison = Comparison.objects.create(
            candidate=candidate, baseline=baseline, trained_on=trained_on
        )
        comparison.reports.set(reports)
        Prediction.objects.bulk_create(
            [
                Prediction(bundle=bundle, report_id=report, rules=RULES, due_at=timezone.now())
                for report in reports
                for bundle in (baseline, candidate)
            ],
            ignore_conflicts=True,
        )
        stale = comparison.predictions().filter(~Q(problem="") | Q(rules__lt=RULES))
        stale.update(problem="", verdict="", rules=RULES, attempts=0, due_at=timezone.now())
        detail = f"Comparing {candidate} with {baseline} on {len(reports)} signed studies."
        note(Action.REANALYSIS_ASKED, detail=detail)
        wake(Queue.ANALYSIS)
    return comparison


def _choose_reports(bundles: list[KnownBundle], most: int) -> tuple[list[int], int]:
    """Another study of a patient that a bundle learnt from is no fair test either."""
    seen = {part for each in bundles for key in each.seen.split() for part in key.split("-")}
    procedures = set(Procedure).intersection(
        *(bundle_of(each.identity).manifest.networks for each in bundles)
    )
    studies = signed_studies().filter(procedure__in=procedures)
    pseudonyms, trained_on = Pseudonyms(), 0
    reports: list[int] = []
    for study in studies.exclude(verdict=Verdict.INDETERMINATE).iterator():
        if not seen.isdisjoint(pseudonyms.study_key(study).split("-")):
            trained_on += 1
        elif study.report_id:
            reports.append(study.report_id)
        if len(reports) == most:
            break
    return reports, trained_on
