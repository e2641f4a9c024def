"""Blinded rounds: draw the studies, follow the readers' progress, close."""

import math
import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date
from itertools import chain, islice, zip_longest

import numpy as np
from django.db import transaction
from django.db.models import Count, Q, QuerySet
from django.utils import timezone

from ml.errors import InputError
from ml.findings import Procedure, Verdict
from ml.scoring import CLIP_S
from webapp.accounts.models import User
from webapp.accounts.roles import Role
from webapp.jobs.celery import Queue, wake
from webapp.labelling.models import Clip, Round, Score
from webapp.labelling.retention import drop_files, identifiable_studies
from webapp.labelling.signed import set_aside, shown_frames, spans_of, with_video
from webapp.studies.models import Report, Study

MOST_STUDIES, MOST_OPEN = 100, 10
CAPSULE_CLIPS = 3  # from each study
FEWEST_FRAMES = 10


@dataclass(frozen=True)
class Draw:
    studies: int
    since: date | None = None
    until: date | None = None
    balanced: bool = False  # half inadequate, as far as there are any


def open_round(round_: Round, readers: Sequence[User], draw: Draw) -> None:
    """At random, so that whoever opens it is as blind as the others."""
    # The draw reads the storage, and on SQLite receipt would wait for a transaction around it.
    found = (list(_clips(round_, study)) for study in _drawn(round_.procedure, readers, draw))
    clips = list(chain.from_iterable(islice(filter(None, found), draw.studies)))
    with transaction.atomic():
        open_rounds = Round.objects.filter(closed_at=None)
        if open_rounds.filter(title=round_.title).exists():  # as after Back
            raise InputError("A round with this title is open already.")
        if open_rounds.count() >= MOST_OPEN:
            raise InputError(f"{MOST_OPEN} rounds are open already. Close one first.")
        drawn = _unseen_by(readers).filter(pk__in={clip.result.study_id for clip in clips})
        left = set(drawn.values_list("pk", flat=True))  # one may have been taken meanwhile
        if not (clips := [clip for clip in clips if clip.result.study_id in left]):
            raise InputError(
                "No study fits. It needs its video, no exclusion, no earlier round and no "
                "signature of a reader; a colonoscopy also needs its cecum recognised or confirmed."
            )
        round_.save()
        round_.readers.set(readers)
        random.shuffle(clips)
        for clip in clips:
            clip.due_at = timezone.now()
        Clip.objects.bulk_create(clips)
        wake(Queue.ANALYSIS)


def sound_clips() -> QuerySet[Clip]:
    return Clip.objects.filter(problem="").exclude(result__study__in=set_aside())


def ready_clips() -> QuerySet[Clip]:
    return sound_clips().filter(due_at=None).exclude(file="")


def can_read(user: User) -> bool:
    return user.is_active and Role.CLINICIAN in user.roles


def may_close(round_: Round, user: User) -> bool:
    """A reader, or any clinician once none of the readers can."""
    readers = list(filter(can_read, round_.readers.all()))
    return user in readers or not readers


def unscored(round_: Round, reader: User) -> QuerySet[Clip]:
    scored = Score.objects.filter(reader=reader, clip__round=round_).values("clip")
    return sound_clips().filter(round=round_).exclude(pk__in=scored)


def progress(round_: Round) -> list[tuple[User, int]]:
    """How many clips each reader has scored."""
    scores = Score.objects.filter(clip__in=sound_clips().filter(round=round_))
    counts = dict(scores.values_list("reader").annotate(count=Count("pk")))
    return [(reader, counts.get(reader.pk, 0)) for reader in round_.readers.order_by("username")]


def close_round(round_: Round) -> None:
    """The caller holds its lock. An export cuts the clips anew, so their files can go."""
    round_.closed_at = timezone.now()
    round_.save()
    drop_files(round_.clips.all())


def _unseen_by(readers: Sequence[User]) -> QuerySet[Study]:
    """Whoever signed any version of a report is not blind to its study."""
    signed = Report.objects.filter(signer__in=[reader.username for reader in readers])
    in_rounds = Clip.objects.filter(Q(round__closed_at=None) | Q(scores__isnull=False))
    studies = with_video().exclude(pk__in=signed.values("study"))
    return studies.exclude(pk__in=in_rounds.values("result__study"))


def _drawn(procedure: str, readers: Sequence[User], draw: Draw) -> Iterator[Study]:
    dates = (draw.since or date.min, draw.until or date.max)
    studies = _unseen_by(readers).filter(procedure=procedure, performed_on__range=dates)
    if procedure == Procedure.COLONOSCOPY:
        studies = studies.filter(located=True)
    studies = studies.exclude(pk__in=identifiable_studies())
    dirty = Q(verdict=Verdict.INADEQUATE)
    groups = [studies.filter(dirty), studies.exclude(dirty)] if draw.balanced else [studies]
    # Twice as many as asked, since a few yield no clip.
    drawn = (each.order_by("?").values_list("pk", flat=True)[: 2 * draw.studies] for each in groups)
    in_turn = filter(None, chain.from_iterable(zip_longest(*drawn)))
    return (Study.objects.select_related("result", "report__result").get(pk=pk) for pk in in_turn)


def _clips(round_: Round, study: Study) -> Iterator[Clip]:
    """Between the signed landmarks, where there are any."""
    assert study.result
    findings = (study.report or study.result).findings
    result = study.report.result if study.report else study.result
    spans = spans_of(findings)
    if round_.procedure == Procedure.COLONOSCOPY:
        for name, (start_s, end_s) in spans.items():
            yield Clip(round=round_, result=result, segment=name, start_s=start_s, end_s=end_s)
        return
    track = result.load_track()
    colon_from_s = min((start_s for start_s, _ in spans.values()), default=0)
    colon_to_s = max((end_s for _, end_s in spans.values()), default=math.inf)
    seen = track.usable & shown_frames(result, track) & track.between(colon_from_s, colon_to_s)
    places = np.column_stack([track.recording, (track.time_s - colon_from_s) // CLIP_S])[seen]
    clips, sizes = np.unique(places.astype(int), axis=0, return_counts=True)
    options = clips[sizes >= FEWEST_FRAMES].tolist()
    for camera, number in random.sample(options, min(CAPSULE_CLIPS, len(options))):
        start_s = colon_from_s + number * CLIP_S
        end_s = min(start_s + CLIP_S, colon_to_s)
        yield Clip(round=round_, result=result, camera=camera, start_s=start_s, end_s=end_s)
