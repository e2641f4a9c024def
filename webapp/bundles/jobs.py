from datetime import timedelta

from webapp.bundles.models import BatchReanalysis, KnownBundle, Reading, SingleReanalysis
from webapp.bundles.switching import keep_shipped
from webapp.jobs.optional import AWAITED_RANK, optional_handler
from webapp.jobs.registry import PeriodicTask

JOB_HANDLERS = [
    # It is brief, and must come before a study meets the bundle.
    optional_handler(KnownBundle, "webapp.bundles.trial.try_stored", rank=-1),
    optional_handler(SingleReanalysis, "webapp.bundles.replacing.reanalyse", rank=AWAITED_RANK),
    optional_handler(Reading, "webapp.bundles.readings.read", rank=40),
    optional_handler(BatchReanalysis, "webapp.bundles.replacing.reanalyse", rank=50),
]
PERIODIC_TASKS = [PeriodicTask(timedelta(hours=1), keep_shipped)]
