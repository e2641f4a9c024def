from webapp.bundles.models import BatchReanalysis, Reading, SingleReanalysis
from webapp.jobs.optional import AWAITED_RANK, optional_handler

JOB_HANDLERS = [
    optional_handler(SingleReanalysis, "webapp.rollout.replacing.reanalyse", rank=AWAITED_RANK),
    optional_handler(Reading, "webapp.rollout.readings.read", rank=40),
    optional_handler(BatchReanalysis, "webapp.rollout.replacing.reanalyse", rank=50),
]
