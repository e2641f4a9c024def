"""Prometheus metrics. They are read from the database, so any portal speaks for all processes."""

import shutil
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import suppress
from datetime import datetime
from pathlib import Path

from django import db
from django.conf import settings
from django.db.models import Count, Min, OuterRef, Subquery
from django.db.models.functions import Coalesce
from django.http import HttpRequest, HttpResponse
from django.utils import timezone
from django.utils.crypto import constant_time_compare
from django.views.decorators.http import require_safe
from prometheus_client.core import GaugeMetricFamily, Metric
from prometheus_client.exposition import choose_encoder
from prometheus_client.registry import Collector

from webapp.accounts.roles import public
from webapp.atna.forwarding import backlog
from webapp.audit.actions import Action
from webapp.audit.models import Event
from webapp.config.environment import SettingError
from webapp.config.home import SHORTEST_KEY, read_secret
from webapp.jobs.presence import living
from webapp.jobs.roles import Role
from webapp.operations.models import LastBackup
from webapp.peers.models import Destination, Peer
from webapp.studies.models import Delivery, State, Study
from webapp.studies.models.delivery import Backlog

TOKEN = "CLEARLUMEN_METRICS_TOKEN"


def metrics_token() -> str:
    if 0 < len(token := read_secret(TOKEN)) < SHORTEST_KEY:
        raise SettingError(f"{TOKEN}: a token has at least {SHORTEST_KEY} characters")
    return token


@public
@require_safe
def scrape(request: HttpRequest) -> HttpResponse:
    """No address is trusted instead of the token: behind a proxy, every caller may seem local."""
    token = ""
    with suppress(SettingError):  # `doctor` names it
        token = metrics_token()
    given = request.headers.get("Authorization", "")
    if not (token and constant_time_compare(given, f"Bearer {token}")):
        refusal = f"Set {TOKEN} ({SHORTEST_KEY} characters or more), and send it as a bearer token."
        return HttpResponse(refusal, "text/plain", status=403)
    encode, content_type = choose_encoder(request.headers.get("Accept", ""))
    return HttpResponse(encode(Installation()), content_type)


class Installation(Collector):
    def collect(self) -> Iterator[Metric]:
        yield from _disks()
        try:
            found = [*_studies(), *_deliveries(), *_processes(), *_trail()]
        except db.Error:
            found = []
        yield _gauge("database_up", "1 if this portal reaches the database.", int(bool(found)))
        yield from found


def _studies() -> Iterator[Metric]:
    counts = dict(Study.objects.order_by().values_list("state").annotate(Count("pk")))
    by_state = {state: counts.get(state, 0) for state in State.values}
    yield _gauges("studies", "Studies in each state.", "state", by_state)
    waiting = Study.objects.filter(state__in=[State.RECEIVED, State.ANALYSING])
    today = waiting.filter(backlog=False)
    queues = {"today": today.count(), "backlog": waiting.filter(backlog=True).count()}
    yield _gauges("studies_waiting", "Studies that wait for an analysis.", "queue", queues)
    # Not since `due_at`, which an outage keeps moving, nor since a retried study first came.
    asked = Event.objects.filter(study=OuterRef("pk"), action__in=[Action.RECEIVED, Action.RETRIED])
    since = Coalesce(Subquery(asked.order_by("-pk").values("at")[:1]), "received_at")
    yield _gauge(
        "oldest_waiting_study_age_seconds",
        "Since its last object came, or it was retried. Pulled studies are left out.",
        _age(today.aggregate(oldest=Min(since))["oldest"]),
    )


def _deliveries() -> Iterator[Metric]:
    active = [*Peer.objects.filter(active=True), *Destination.objects.filter(active=True)]
    backlogs = {each: Backlog() for each in active} | Delivery.objects.all().backlog()
    # A destination may have the name of a peer.
    named = {f"{'' if isinstance(r, Peer) else 'ehr:'}{r}": b for r, b in backlogs.items()}
    waiting = {name: each.waiting + each.uncommitted for name, each in named.items()}
    failed = {name: each.failed for name, each in named.items()}
    ages = {name: _age(each.oldest_pending) for name, each in named.items()}
    yield _gauges("deliveries_waiting", "Results that are queued.", "peer", waiting)
    yield _gauges("deliveries_failed", "Results that were given up on.", "peer", failed)
    yield _gauges("oldest_waiting_delivery_age_seconds", "Since it was queued.", "peer", ages)


def _processes() -> Iterator[Metric]:
    counts = Counter(process.role for process in living())
    yield _gauges("processes", "Living processes.", "role", {role: counts[role] for role in Role})


def _trail() -> Iterator[Metric]:
    if unsent := backlog():
        yield _gauge("audit_unforwarded_entries", "Not yet sent to the collector.", unsent.entries)
        yield _gauge("audit_unforwarded_age_seconds", "Of the oldest of them.", _age(unsent.since))
    newest_first = Event.objects.order_by("-at")
    if check := newest_first.filter(action=Action.TRAIL_VERIFIED).first():
        yield _gauge("audit_check_age_seconds", "Since the last `audit verify`.", _age(check.at))
        yield _gauge("audit_faults", "New faults that it found.", (check.new or {})["faults"])
    if backup := LastBackup.objects.first():
        yield _gauge("backup_age_seconds", "Since the last complete one.", _age(backup.ended_at))


def _disks() -> Iterator[Metric]:
    free, size = {}, {}
    for name, folder in local_folders().items():
        with suppress(OSError):
            size[name], _, free[name] = shutil.disk_usage(folder)
    yield _gauges("disk_free_bytes", "As this portal sees the folder.", "folder", free)
    yield _gauges("disk_size_bytes", "As this portal sees the folder.", "folder", size)


def local_folders() -> dict[str, Path]:
    given = settings.ENVIRONMENT
    objects = {} if given.s3_url else {"objects": given.storage_folder or settings.HOME.objects}
    return {"home": settings.HOME.root, **objects}


def _age(since: datetime | None) -> float:
    return max(0, round((timezone.now() - since).total_seconds(), 1)) if since else 0


def _gauge(name: str, meaning: str, value: float) -> Metric:
    return GaugeMetricFamily(f"clearlumen_{name}", meaning, value)


def _gauges(name: str, meaning: str, label: str, values: Mapping[str, float]) -> Metric:
    family = GaugeMetricFamily(f"clearlumen_{name}", meaning, labels=[label])
    for key, value in values.items():
        family.add_metric([str(key)], value)
    return family
