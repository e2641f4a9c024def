from datetime import timedelta

from webapp.jobs.optional import optional_handler
from webapp.jobs.registry import PeriodicTask
from webapp.labelling.models import Clip, ExportPart, Sampling, Still
from webapp.labelling.retention import tidy

JOB_HANDLERS = [
    optional_handler(Still, "webapp.labelling.pictures.stored_stills.check_still", rank=15),
    optional_handler(Sampling, "webapp.labelling.pictures.sampling.sample_stills", rank=20),
    optional_handler(Clip, "webapp.labelling.pictures.cutting.cut", rank=25),
    optional_handler(ExportPart, "webapp.labelling.export.parts.make_part", rank=30),
]
PERIODIC_TASKS = [PeriodicTask(timedelta(hours=1), tidy)]
