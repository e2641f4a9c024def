"""The recordings that a result was computed from."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import BinaryIO

from clearlumen.sources import open_recordings, read_sources
from ml.errors import RecordingError
from ml.video import Recording
from webapp.storage import local_copies, open_object
from webapp.studies.models import Instance, Result


@dataclass(frozen=True)
class StoredObject:
    """Stands in for a path, where only a part of the object will be read."""

    name: str

    def open(self, mode: str = "rb", buffering: int = -1) -> BinaryIO:
        return open_object(self.name)


def source_instances(result: Result) -> list[Instance]:
    """In the order of `Track.recording`. Raises RecordingError if the video is gone."""
    if result.study.video_removed_at:
        raise RecordingError("The video has been removed.")
    held = result.study.instances.filter(uid__in=result.source_uids, replaced=False)
    by_uid = {instance.uid: instance for instance in held}
    if not by_uid.keys() >= set(result.source_uids):
        raise RecordingError("The video of this result is no longer stored.")
    return [by_uid[uid] for uid in result.source_uids]


@contextmanager
def result_recordings(result: Result) -> Iterator[list[Recording]]:
    """For workers and commands: they decode in the caller's process."""
    instances = source_instances(result)
    with local_copies(instance.file.name for instance in instances) as paths:
        sources = {source.path: source for source in read_sources(paths)}
        yield open_recordings([sources[path] for path in paths])
