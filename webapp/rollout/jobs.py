from webapp.bundles.models import BatchReanalysis, Prediction, SingleReanalysis
from webapp.jobs.optional import AWAITED_RANK, optional_handler

JOB_HANDLERS = [
    optional_handler(SingleReanalysis, "webapp.rollout.replacing.reanalyse", rank=AWAITED_RANK),
    optional_handler(Prediction, "webapp.rollout.predictions.predict", rank=40),
    optional_handler(BatchReanalysis, "webapp.rollout.replacing.reanalyse", rank=50),
]
