"""What an administrator does with a pull. A study that is on its way is never cut off."""

from django.db import transaction
from django.utils import timezone

from ml.errors import InputError
from webapp.audit.actions import Action
from webapp.audit.trail import record
from webapp.jobs.celery import Queue, wake
from webapp.peers.models import Peer
from webapp.pulls import awaiting
from webapp.pulls.models import Pull, PulledStudy

State = Pull.State
ASKED_BY = ("peer", "first_day", "last_day", "modalities", "description")
# The state that each change leads to, and those from which it does.
CHANGES = {
    "pause": (State.PAUSED, {State.RUNNING}),
    "resume": (State.RUNNING, {State.RUNNING, State.PAUSED, State.FAILED, State.DONE}),
    "cancel": (State.CANCELLED, {State.RUNNING, State.PAUSED, State.FAILED}),
}


@transaction.atomic
def start(pull: Pull, *, actor: str, address: str = "") -> Pull:
    """Asking again for a pull that has not ended gives that one."""
    Peer.objects.select_for_update().get(pk=pull.peer_id)
    same = {name: getattr(pull, name) for name in ASKED_BY}
    if earlier := Pull.objects.filter(state__in=Pull.UNENDED, **same).first():
        return earlier
    pull.started_by, pull.due_at = actor, timezone.now()
    pull.save()
    asked = {
        "first_day": str(pull.first_day),
        "last_day": str(pull.last_day),
        "modalities": pull.modalities,
        "description": pull.description,
    }
    detail = f"Pull {pull.pk} from {pull.peer}."
    record(Action.PULL_STARTED, actor, address=address, detail=detail, new=asked)
    wake(Queue.DELIVERY)
    return pull


@transaction.atomic
def change(pull_id: int, how: str, *, actor: str, address: str = "") -> None:
    """Resuming also asks again for the studies that failed."""
    pull = Pull.objects.select_for_update().get(pk=pull_id)
    state, earlier_states = CHANGES.get(how, (State.RUNNING, set()))
    if pull.state not in earlier_states:
        raise InputError(f"Cannot {how} {pull}: it is {pull.state}.")
    row, now = Pull.objects.filter(pk=pull.pk), timezone.now()
    row.update(state=state, reason="", due_at=now if state == State.RUNNING else None, attempts=0)
    if state == State.RUNNING:
        unfetched = [PulledStudy.State.FAILED, PulledStudy.State.WAITING]
        pull.studies.filter(state__in=unfetched, attempts__gt=0).update(
            state=PulledStudy.State.WAITING, attempts=0, due_at=now
        )
        wake(Queue.DELIVERY)
    elif state == State.CANCELLED:
        awaiting.stop_waiting(pull)
    old, new, detail = {"state": pull.state}, {"state": state.value}, f"Pull {pull.pk}."
    record(Action.PULL_CHANGED, actor, address=address, detail=detail, old=old, new=new)
