"""Blinded rounds: draw the studies, follow the readers' progress, close."""

import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date
from itertools import chain, islice, zip_longest

import numpy as np
from django.db import transaction
from django.db.models import Count, Q, QuerySet
from django.utils import timezone

from ml.capsule.cc_clear import CLIP_S
from ml.errors import InputError
from ml.findings import Procedure, Verdict
from webapp.accounts.models import User
from webapp.celery import Queue, wake
from webapp.labelling.choosing import within_body
from webapp.labelling.models import Clip, Round, Score
from webapp.labelling.retention import drop_files, identifiable_studies
from webapp.labelling.signed import landmarks_of, spans_of, with_video
from webapp.studies.models import Study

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
    found = (list(_clips(round_, study)) for study in _drawn(round_.procedure, draw))
    clips = list(chain.from_iterable(islice(filter(None, found), draw.studies)))
    with transaction.atomic():
        if Round.objects.filter(closed_at=None).count() >= MOST_OPEN:
            raise InputError(f"{MOST_OPEN} rounds are open already. Close one first.")
        taken = set(_in_other_rounds().values_list("result__study", flat=True))  # meanwhile
        if not (clips := [clip for clip in clips if clip.result.study_id not in taken]):
            raise InputError(
                "No study fits. It needs its video, no exclusion and no earlier round; "
                "a colonoscopy also needs its cecum recognised or confirmed."
            )
        round_.save()
        round_.readers.set(readers)
        random.shuffle(clips)
        for clip in clips:
            clip.due_at = timezone.now()
        Clip.objects.bulk_create(clips)
        wake(Queue.ANALYSIS)


def unscored(round_: Round, reader: User) -> QuerySet[Clip]:
    scored = Score.objects.filter(reader=reader, clip__round=round_).values("clip")
    return round_.clips.filter(problem="").exclude(pk__in=scored)


def progress(round_: Round) -> list[tuple[User, int]]:
    """How many clips each reader has scored."""
    scores = Score.objects.filter(clip__round=round_, clip__problem="")
    counts = dict(scores.values_list("reader").annotate(count=Count("pk")))
    return [(reader, counts.get(reader.pk, 0)) for reader in round_.readers.order_by("username")]


def close_round(round_: Round) -> None:
    """The caller holds its lock. An export cuts the clips anew, so their files can go."""
    round_.closed_at = timezone.now()
    round_.save()
    drop_files(round_.clips.all())


def _in_other_rounds() -> QuerySet[Clip]:
    return Clip.objects.filter(Q(round__closed_at=None) | Q(scores__isnull=False))


def _drawn(procedure: str, draw: Draw) -> Iterator[Study]:
    dates = (draw.since or date.min, draw.until or date.max)
    studies = with_video().filter(procedure=procedure, performed_on__range=dates)
    if procedure == Procedure.COLONOSCOPY:
        studies = studies.filter(located=True)
    studies = studies.exclude(pk__in=_in_other_rounds().values("result__study"))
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
    landmarks_s = landmarks_of(findings)
    if round_.procedure == Procedure.COLONOSCOPY:
        for name, (start_s, end_s) in spans_of(findings).items():
            yield Clip(round=round_, result=result, segment=name, start_s=start_s, end_s=end_s)
        return
    track = result.load_track()
    colon_from_s = landmarks_s[0] if landmarks_s else 0
    seen = track.usable & within_body(track) & (track.time_s >= colon_from_s)
    places = np.column_stack([track.recording, (track.time_s - colon_from_s) // CLIP_S])[seen]
    clips, sizes = np.unique(places.astype(int), axis=0, return_counts=True)
    options = clips[sizes >= FEWEST_FRAMES].tolist()
    for camera, number in random.sample(options, min(CAPSULE_CLIPS, len(options))):
        start_s = colon_from_s + number * CLIP_S
        yield Clip(
            round=round_, result=result, camera=camera, start_s=start_s, end_s=start_s + CLIP_S
        )
