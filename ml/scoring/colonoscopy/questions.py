"""The few moments that would settle a verdict on which the readings disagree."""

import numpy as np
from numpy.typing import NDArray

from ml.findings import ADEQUATE_SCORE, Question
from ml.scoring.colonoscopy.readings import Edges, Judge, Scores, fails
from ml.scoring.colonoscopy.views import LOOP_S, View
from ml.scoring.windows import runs

MOST_QUESTIONS = 5
LEAST_BLAME = 0.01


def doubtful_views(judge: Judge, scores: Scores, edges: Edges, plain: Scores) -> list[Question]:
    """First those that are most often dirty in a segment that fails."""
    dirty = (scores < ADEQUATE_SCORE) | judge.blind
    failing = fails(judge.strictly(scores, edges)).T
    blamed = [
        inside & failed[:, np.newaxis]
        for inside, failed in zip(judge.members(edges), failing, strict=True)
    ]
    blame = (dirty & np.any(blamed, axis=0)).mean(axis=0)
    blame += (judge.sustained(dirty) & np.any(blamed, axis=0)).mean(axis=0) / 2
    blame[[view.answered for view in judge.views]] = 0
    washable = judge.washable(plain[np.newaxis])[0] & (blame > 0) & ~judge.blind
    questions: list[Question] = []
    while len(questions) < MOST_QUESTIONS and blame.max(initial=0) >= LEAST_BLAME:
        first = last = worst = int(blame.argmax())
        if washable[worst]:
            first, last = _run_around(washable, worst)
            question = _washing(judge.views[first], judge.views[last + 1])
        else:
            question = _view(judge.views[worst])
        view = judge.views[worst]
        score = None if view.blind else int(plain[worst])
        questions.append(question.model_copy(update={"time_s": view.telling_s, "score": score}))
        blame[first : last + 1] = 0
    return questions


def _run_around(flags: NDArray[np.bool_], index: int) -> tuple[int, int]:
    return next((first, last) for first, last in runs(flags) if first <= index <= last)


def _view(view: View) -> Question:
    return Question(kind="view", time_s=0, start_s=view.shown_from_s, end_s=view.end_s)


def _washing(first: View, clean: View) -> Question:
    """The loop stops short of the clean view's end, so the answer does not apply to that."""
    end_s = min(clean.start_s + LOOP_S, clean.end_s - 0.1)
    return Question(kind="washing", time_s=0, start_s=first.shown_from_s, end_s=end_s)
