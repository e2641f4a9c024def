from datetime import timedelta
from functools import partial

from webapp.jobs.celery import Queue
from webapp.jobs.registry import JobHandler, PeriodicTask
from webapp.uploads import filing, transfer
from webapp.uploads.models import Upload

JOB_HANDLERS = [
    JobHandler(
        Queue.DELIVERY,
        Upload,
        filing.file_upload,
        recover=partial(filing.try_again, cause="The worker could not file it; see the log."),
    )
]
PERIODIC_TASKS = [PeriodicTask(timedelta(minutes=10), transfer.tidy)]
