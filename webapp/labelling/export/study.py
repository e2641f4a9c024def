"""One study's pictures, videos and rows."""

import math
import shutil
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from itertools import count
from pathlib import Path

from django.utils.text import slugify

from ml.findings import ColonoscopyFindings, Corrections, Procedure
from webapp.jobs.optional import FAULTS, cause_of
from webapp.labelling.export.reviewed import reviewed_frames
from webapp.labelling.export.sheets import Rows, closed_scores, exported_stills
from webapp.labelling.models import Clip, Question, Still
from webapp.labelling.pictures.footage import Footage, OnFrame, footage_of
from webapp.labelling.pictures.stored_stills import check_still
from webapp.labelling.pseudonyms import Pseudonyms
from webapp.labelling.retention import identifiable_studies
from webapp.labelling.scales import KINDS, SKIP, UNUSABLE
from webapp.labelling.signed import WHOLE, landmarks_of, scores_of, signed_studies, spans_of
from webapp.storage import open_object
from webapp.studies.models import Report, Result, Study
from webapp.studies.pictures import as_jpeg

EVERYTHING = (0, math.inf)
IDENTIFIABLE = "A picture could identify someone, so only labelled pictures are exported."

Span = tuple[float, float]
Cells = Mapping[str, object]


def write_study(
    study: Study, folder: Path, videos: bool, on_frame: OnFrame | None = None
) -> tuple[Rows, str]:
    """Also returns why anything was left out. Labelled pictures need no video."""
    with ExitStack() as stack:
        writer = _Writer(
            study, folder, lambda result: stack.enter_context(footage_of(result, on_frame))
        )
        try:
            for still in exported_stills().filter(study=study).order_by("pk"):
                writer.add_still(still)
            if identifiable_studies().filter(study=study).exists():
                return dict(writer.rows), IDENTIFIABLE
            if study.report and signed_studies().filter(pk=study.pk).exists():
                writer.add_signed(study.report, videos)
            if videos:
                writer.add_blinded()
        except FAULTS as error:
            return dict(writer.rows), cause_of(error)
    return dict(writer.rows), ""


class _Writer:
    def __init__(
        self, study: Study, folder: Path, open_footage: Callable[[Result], Footage]
    ) -> None:
        self.rows: Rows = defaultdict(list)
        self._study, self._folder, self._open_footage = study, folder, open_footage
        pseudonyms = Pseudonyms()
        self._names = (f"{pseudonyms.study(study)}-{number}" for number in count(1))
        self._origin = {
            "patient": pseudonyms.patient(study),
            "study_key": pseudonyms.study_key(study),
            "split": pseudonyms.split(study),
        }
        self._footage: dict[tuple[str, ...], Footage] = {}
        self._videos: dict[tuple[Footage, Span, int | None], str] = {}

    def add_still(self, still: Still) -> None:
        if still.due_at or still.problem:
            check_still(still)
        file = self._new_file("frames", ".jpg")
        with open_object(still.file.name) as source, (self._folder / file).open("wb") as target:
            shutil.copyfileobj(source, target)
        cells: dict[str, object] = {"label_kind": "expert"}
        for question, value in _settled(still):
            if question.kind == "patches":
                box = dict(zip(("left", "top", "right", "bottom"), question.box or (), strict=True))
                self.rows["patches"].append({"file": file, **box, "class": value})
            elif question.kind == "cecum":
                cells["region"] = value
            else:
                cells |= {"usable": "no"} if value == UNUSABLE else {"usable": "yes", "bbps": value}
        self._add("frames", file, still.procedure, "labelling", cells)

    def add_signed(self, report: Report, videos: bool) -> None:
        findings, result, cells = report.findings, report.result, {"rater": "signer"}
        scores = scores_of(findings)
        if isinstance(findings, ColonoscopyFindings):
            self._add_reviewed_frames(result, findings, report.corrections)
            # The sheet has no place for one overall score, or for a sigmoidoscopy.
            if videos and scores.keys() - {WHOLE} and not findings.sigmoidoscopy:
                self._add_colonoscopy(
                    "signed", result, landmarks_of(findings) or (), cells | scores
                )
        elif videos:
            spans = spans_of(findings)
            for part, score in scores.items():
                file = self._video(result, spans.get(part, EVERYTHING))
                self._add(
                    "signed-capsule", file, result.procedure, "signed", cells | {WHOLE: score}
                )

    def add_blinded(self) -> None:
        scores = closed_scores().filter(clip__result__study=self._study).order_by("pk")
        segments: dict[tuple[Result, int, str], dict[str, object]] = defaultdict(dict)
        for score in scores.select_related("clip__result", "reader"):
            clip, rater = score.clip, slugify(f"{score.reader.username} {score.reader.pk}")
            if clip.segment:
                segments[clip.result, clip.round_id, rater][clip.segment] = score.value
            else:
                file = self._video(clip.result, (clip.start_s, clip.end_s), clip.camera)
                cells = {"rater": rater, WHOLE: score.value}
                self._add("blinded-capsule", file, clip.result.procedure, "blinded", cells)
        for (result, round_, rater), given in segments.items():
            clips = Clip.objects.filter(round=round_, result=result).order_by("start_s")
            starts_s = [clip.start_s for clip in clips]
            self._add_colonoscopy("blinded", result, starts_s, {"rater": rater, **given})

    def _add_reviewed_frames(
        self, result: Result, findings: ColonoscopyFindings, corrections: Corrections
    ) -> None:
        footage = self._footage_of(result)
        labels = reviewed_frames(footage.track, findings, corrections)
        for row, picture in footage.stills(list(labels)):
            file = self._new_file("frames", ".jpg")
            (self._folder / file).write_bytes(as_jpeg(picture.pixels))
            self._add("frames", file, Procedure.COLONOSCOPY.value, "signed", labels[row])

    def _add_colonoscopy(
        self, source: str, result: Result, starts_s: Sequence[float], cells: Cells
    ) -> None:
        landmarks = {"landmarks": "|".join(f"{start_s:.2f}" for start_s in starts_s)}
        file = self._video(result, EVERYTHING)
        self._add(f"{source}-colonoscopy", file, result.procedure, source, {**landmarks, **cells})

    def _add(self, sheet: str, file: str, procedure: str, source: str, cells: Cells) -> None:
        origin = {"file": file, "procedure": procedure, "source": source, **self._origin}
        self.rows[sheet].append({**origin, **cells})

    def _video(self, result: Result, span_s: Span, camera: int | None = None) -> str:
        footage = self._footage_of(result)
        if (key := (footage, span_s, camera)) not in self._videos:
            file = self._new_file("videos", ".mp4")
            try:
                footage.write_clip(self._folder / file, span_s, camera)
            except FAULTS:
                (self._folder / file).unlink(missing_ok=True)
                raise
            self._videos[key] = file
        return self._videos[key]

    def _footage_of(self, result: Result) -> Footage:
        if (key := tuple(result.source_uids)) not in self._footage:
            self._footage[key] = self._open_footage(result)
        return self._footage[key]

    def _new_file(self, kind: str, suffix: str) -> str:
        (self._folder / kind).mkdir(exist_ok=True)
        return f"{kind}/{next(self._names)}{suffix}"


def _settled(still: Still) -> Iterator[tuple[Question, str]]:
    for question in still.questions.order_by("pk").prefetch_related("answers"):
        if values := {answer.value for answer in question.answers.all()} - {SKIP}:
            yield question, min(values, key=KINDS[question.kind].values.index)
