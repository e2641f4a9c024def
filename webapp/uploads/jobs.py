from datetime import timedelta

from webapp.jobs.celery import Queue
from webapp.jobs.registry import JobHandler, PeriodicTask
from webapp.uploads import filing, transfer
from webapp.uploads.models import Upload

JOB_HANDLERS = [JobHandler(Queue.DELIVERY, Upload, filing.file_upload, filing.RETRIES)]
PERIODIC_TASKS = [PeriodicTask(timedelta(minutes=10), transfer.tidy)]
