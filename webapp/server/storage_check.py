"""Processes that share a database must share its objects too."""

from django.core.files.storage import default_storage

from webapp.common.outages import surviving_outages
from webapp.config.environment import SettingError
from webapp.studies.models import Result

RESULTS_TO_TRY = 5


@surviving_outages()
def check_storage() -> None:
    """A node on the wrong storage would answer Success for objects that no worker can read."""
    names = Result.objects.order_by("-id").values_list("track_file", flat=True)[:RESULTS_TO_TRY]
    if names and not any(map(default_storage.exists, names)):
        raise SettingError(
            "The storage does not hold this database's results. Give every process the same "
            "CLEARLUMEN_S3_URL or CLEARLUMEN_STORAGE_FOLDER, or copy the objects over first."
        )
