"""The portal's last few tracks. Dragging a landmark scores one many times a second."""

from functools import lru_cache

from ml.track import Track
from webapp.studies.models import Result


def track_of(result: Result) -> Track:
    return _track(result.report_uid, result)


@lru_cache(maxsize=8)
def _track(uid: str, result: Result) -> Track:
    """The UID is in the key because a restored database may use a primary key again."""
    return result.load_track()
