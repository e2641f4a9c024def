from webapp.archives.commitment import RETRIES, answer
from webapp.jobs.celery import Queue
from webapp.jobs.registry import JobHandler
from webapp.peers.models import CommitmentRequest

JOB_HANDLERS = [JobHandler(Queue.DELIVERY, CommitmentRequest, answer, RETRIES, rank=1, threads=4)]
