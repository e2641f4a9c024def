from datetime import timedelta
from functools import partial

from webapp.celery import Queue
from webapp.processes.duties import Duty, Routine
from webapp.uploads import filing, transfer
from webapp.uploads.models import Upload

DUTIES = [
    Duty(
        Queue.DELIVERY,
        Upload,
        filing.file_upload,
        recover=partial(filing.try_again, cause="The worker could not file it; see the log."),
    )
]
ROUTINES = [Routine(timedelta(minutes=10), transfer.tidy)]
