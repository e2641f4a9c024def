"""Which study an uploaded video belongs to, and at which place."""

import hashlib
from collections.abc import Iterator
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from uuid import uuid4

from django.db import transaction
from pydantic import TypeAdapter

from dicom_node.objects.wrapping import StudyDetails
from webapp.studies.models import State
from webapp.uploads.models import Batch, BatchVideo

DETAILS = TypeAdapter(StudyDetails)
_HEAD_BYTES = 32 << 10  # more than any container's header, which two videos may share


@dataclass(frozen=True)
class Announced:
    """What is known of a plain video before its upload."""

    details: StudyDetails
    name: str
    size: int
    head: bytes = b""
    number: int | None = None
    count: int | None = None


def head_of(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(_HEAD_BYTES)


def details_of(video: BatchVideo) -> StudyDetails:
    return replace(DETAILS.validate_python(video.batch.details), number=video.number)


def videos_of(batch: Batch) -> list[BatchVideo]:
    return list(batch.videos.select_related("instance"))


@transaction.atomic
def place(announced: Announced) -> BatchVideo:
    own = _batch_for(announced)
    batch = Batch.objects.select_for_update().get(pk=own.completes_id or own.pk)
    if batch == own:
        known = {video.number for video in batch.videos.all()}
        unknown = set(range(1, (announced.count or 0) + 1)) - known
        BatchVideo.objects.bulk_create(BatchVideo(batch=batch, number=each) for each in unknown)
    videos = videos_of(batch)
    # A number means a place in an earlier batch only if that is as long.
    number = announced.number if batch == own or announced.count == len(videos) else None
    video = _same_file(videos, announced) or _vacancy(videos, announced, number)
    if video is None:
        last = max((each.number for each in videos), default=0)
        video = BatchVideo(batch=batch, number=number or last + 1)
    video.name, video.size, video.head = announced.name, announced.size, _digest(announced.head)
    video.failure = ""
    video.save()
    return video


def _batch_for(announced: Announced) -> Batch:
    details = announced.details
    key = (
        hashlib.sha256(DETAILS.dump_json(details)).hexdigest() if details.study_key else uuid4().hex
    )
    defaults = {
        "details": DETAILS.dump_python(details, mode="json"),
        "completes": lambda: _incomplete_batch(announced),
    }
    return Batch.objects.get_or_create(key=key, defaults=defaults)[0]


def _incomplete_batch(announced: Announced) -> Batch | None:
    """An earlier one of that procedure which lacks a video, and lacks or has this one."""
    details = announced.details
    stated = {name: value for name, value in asdict(details).items() if value}
    stated.pop("study_key", None)
    same_day = Batch.objects.filter(
        study__patient_id=details.patient_id, study__study_date=details.study_date
    )
    for batch in same_day.exclude(study__state=State.WITHDRAWN).order_by("-id"):
        earlier, videos = DETAILS.validate_python(batch.details), videos_of(batch)
        # Without a key, the study's UID follows from its one video, and no other can join it.
        is_open = earlier.study_key and any(video.is_lacking for video in videos)
        is_related = _same_file(videos, announced) or _mended(videos, announced)
        if is_open and is_related and stated.items() <= asdict(earlier).items():
            return batch
    return None


def _same_file(videos: list[BatchVideo], announced: Announced) -> BatchVideo | None:
    return next((each for each in _alike(videos, announced) if each.size == announced.size), None)


def _mended(videos: list[BatchVideo], announced: Announced) -> BatchVideo | None:
    return next((each for each in _alike(videos, announced) if each.is_lacking), None)


def _vacancy(
    videos: list[BatchVideo], announced: Announced, number: int | None
) -> BatchVideo | None:
    """A place that no other video holds, or is on its way to."""
    if number is None:
        return _mended(videos, announced) or next((e for e in videos if not e.name), None)
    lacking = (each for each in videos if each.number == number and each.is_lacking)
    return next((e for e in lacking if not e.is_awaited or e.name in ("", announced.name)), None)


def _alike(videos: list[BatchVideo], announced: Announced) -> Iterator[BatchVideo]:
    """Those that may be this file, or what was left of it. Programs may give all files one name."""
    names_tell = not announced.head or len({each.name for each in videos} - {""}) > 1
    for video in videos:
        begins_alike = video.head and video.head == _digest(announced.head[: video.size])
        if video.name == announced.name:
            if names_tell or begins_alike:
                yield video
        elif begins_alike and video.size >= _HEAD_BYTES:
            yield video


def _digest(head: bytes) -> str:
    return hashlib.sha256(head).hexdigest() if head else ""
