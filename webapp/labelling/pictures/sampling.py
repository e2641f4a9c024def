"""Make questions from one study, in the analysis worker."""

from collections.abc import Iterator

from django.db import transaction

from ml.anatomy import cecum_probability
from ml.errors import RecordingError
from ml.findings import Procedure
from ml.pipeline import FrameScore, score_pictures
from ml.runtime import Model
from ml.video import Field, Picture, masked, resize
from webapp.bundles.active import worker_model
from webapp.labelling import choosing
from webapp.labelling.models import Question, Sampling, Still
from webapp.labelling.pictures.footage import footage_of
from webapp.labelling.retention import lock_video, trim_stills
from webapp.storage import StagedFiles
from webapp.studies.pictures import as_jpeg


def sample_stills(row: Sampling) -> None:
    if (result := row.study.result) is None:
        raise RecordingError("The study has no result.")
    procedure, model = Procedure(result.procedure), worker_model()
    stills, questions = [], list[Question]()
    with StagedFiles("labelling") as staged:
        with footage_of(result) as footage:
            doubtful = choosing.doubtful_frames(footage.track, footage.shown)
            candidates = choosing.cecum_candidates(footage.track, footage.shown)
            for place, picture in footage.stills(sorted({*doubtful, *candidates})):
                file = staged.add_bytes(as_jpeg(picture.pixels), ".jpg")
                stills.append(still := Still(study=row.study, procedure=procedure, file=file))
                score = _score(picture, model, procedure)
                if place in doubtful:
                    questions += _cleanliness_questions(still, picture, score)
                if place in candidates:
                    doubt = choosing.two_way_doubt(cecum_probability(score.site, score.region))
                    questions.append(Question(still=still, kind="cecum", doubt=float(doubt)))
        with transaction.atomic(durable=True):
            lock_video(row.study_id)
            if not row.release():
                return
            Still.objects.bulk_create(stills)
            Question.objects.bulk_create(questions)
        staged.confirm()
    trim_stills()


def _score(picture: Picture, model: Model, procedure: Procedure) -> FrameScore:
    """By the active bundle, whose doubt is what counts, whichever scored the study."""
    side = model.input_size(procedure)
    inside = Field((0, 0, 1, 1), picture.inside).inside(side, side)
    return score_pictures([masked(resize(picture.pixels, side, side), inside)], model, procedure)[0]


def _cleanliness_questions(still: Still, picture: Picture, score: FrameScore) -> Iterator[Question]:
    if score.bbps.size:
        yield Question(still=still, kind="frames", doubt=float(choosing.doubt(score.bbps)))
    for doubt, box in choosing.doubtful_patches(score.content, picture.inside):
        yield Question(still=still, kind="patches", box=box, doubt=doubt)
