"""Add a bundle, make it the active one, and take that back."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import timedelta

from django.db import transaction
from django.utils import timezone

from ml.bundles import Bundle
from ml.errors import BundleError
from ml.findings import Procedure
from webapp.audit.actions import Action
from webapp.bundles.active import chosen_bundle, shipped_bundle, workers_own
from webapp.bundles.archive import keep
from webapp.bundles.models import Activation, KnownBundle
from webapp.bundles.registry import bundle_of, remember
from webapp.jobs.celery import Queue, wake
from webapp.studies.models import Study

RECENT = timedelta(days=90)

Note = Callable[..., None]  # `record` or `record_request`, with who acts filled in


def add(bundle: Bundle, note: Note, tried: bool = False) -> KnownBundle:
    """A worker's trial run is now due. Unless it was `tried` here, activation waits for that."""
    known = keep(bundle)
    known.reschedule()
    known.problem, known.passed_trial = "", tried
    known.save()
    note(Action.BUNDLE_CHANGED, detail=f"Added {known}.", new=known.identity.model_dump())
    wake(Queue.ANALYSIS)
    return known


def why_unusable(known: KnownBundle) -> str:
    """Empty for a bundle that every worker can run."""
    if known.identity == shipped_bundle().identity:
        return ""
    if not known.archive:
        return "Its networks are not stored here: add the bundle."
    if known.problem:
        return known.problem
    return "" if known.passed_trial else "It is waiting for its trial run."


def check_usable(known: KnownBundle) -> None:
    if reason := why_unusable(known):
        raise BundleError(f"{known} cannot be used. {reason}")


def activate(known: KnownBundle, note: Note) -> None:
    if known == chosen_bundle():
        raise BundleError(f"{known} is already chosen.")
    with _switching_to(known, "Activated", note):
        is_shipped = known.identity == shipped_bundle().identity
        Activation.objects.create(bundle=None if is_shipped else known)


def roll_back(note: Note) -> KnownBundle:
    if not (last := Activation.objects.last()):
        raise BundleError("No bundle has been activated, so there is nothing to roll back.")
    with _switching_to(known := chosen_bundle(steps_back=1), "Rolled back to", note):
        last.delete()
    return known


def pin_warning() -> str:
    own = workers_own()
    return (
        f"The analysis worker has CLEARLUMEN_BUNDLE set, so it uses {own.bundle} whatever is "
        "activated. Unset the variable and restart the worker to let activations count."
        if own.pinned
        else ""
    )


def keep_shipped() -> None:
    """So that it can still be activated after an upgrade has replaced it."""
    if not remember(shipped_bundle()).archive:
        KnownBundle.objects.filter(pk=keep(shipped_bundle()).pk).update(passed_trial=True)


@contextmanager
def _switching_to(known: KnownBundle, verb: str, note: Note) -> Iterator[None]:
    check_usable(known)
    lacking = set(Procedure) - set(bundle_of(known.identity).manifest.networks)
    recent = Study.objects.filter(received_at__gte=timezone.now() - RECENT)
    if study := recent.filter(procedure__in=lacking).first():
        raise BundleError(f"{known} has no {study.procedure} network, which this site needs.")
    old, new = chosen_bundle().identity.model_dump(), known.identity.model_dump()
    with transaction.atomic():
        yield
        note(Action.BUNDLE_CHANGED, detail=f"{verb} {known}.", old=old, new=new)
