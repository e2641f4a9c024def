from datetime import timedelta

from webapp.bundles.jobs import chore_duty
from webapp.jobs.registry import PeriodicTask
from webapp.labelling.models import Clip, ExportPart, Harvest, Still
from webapp.labelling.retention import tidy

JOB_HANDLERS = [
    chore_duty(Still, "webapp.labelling.stored_stills.check_still", rank=15),
    chore_duty(Harvest, "webapp.labelling.sampling.harvest", rank=20),
    chore_duty(Clip, "webapp.labelling.cutting.cut", rank=25),
    chore_duty(ExportPart, "webapp.labelling.export.parts.make_part", rank=30),
]
PERIODIC_TASKS = [PeriodicTask(timedelta(hours=1), tidy)]
