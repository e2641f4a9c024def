from datetime import timedelta

from webapp.bundles.models import KnownBundle
from webapp.bundles.switching import keep_shipped
from webapp.jobs.optional import optional_handler
from webapp.jobs.registry import PeriodicTask

JOB_HANDLERS = [
    # It is brief, and must come before a study meets the bundle.
    optional_handler(KnownBundle, "webapp.bundles.trial.try_stored", rank=-1),
]
PERIODIC_TASKS = [PeriodicTask(timedelta(hours=1), keep_shipped)]
