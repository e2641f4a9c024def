"""Findings together with the per-frame outputs that they were drawn from."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from html import escape
from numbers import Real
from pathlib import Path
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, PrivateAttr

from clearlumen.wording import as_text
from ml.bundles.bundle import Bundle
from ml.errors import InputError
from ml.findings import CapsuleFindings, ColonoscopyFindings, Findings, Segment
from ml.scoring.capsule.curve import grades
from ml.scoring.segments import Landmarks, check_landmarks
from ml.scoring.tracks import score_track
from ml.sheets.times import parse_seconds
from ml.track import Track

Times = float | str | Iterable[float | str]
SAVED_FINDINGS = "result.json"


@dataclass(frozen=True)
class Basis:
    """What scoring needs beside the findings."""

    bundle: Bundle
    track: Track | None = None  # None where the header alone ruled the recording out
    sigmoidoscopy: bool = False  # by the headers; three landmarks overrule it in the findings


class _WithBasis(BaseModel):
    _basis: Basis = PrivateAttr()

    @property
    def basis(self) -> Basis:
        return self._basis

    def rescore(self, landmarks: Times | None) -> "Result":
        """The result with other landmarks, or with none. It reads no video and runs no network."""
        findings, landmarks_s = self._findings(), as_landmarks(landmarks)
        if self.basis.track is not None:
            findings = score_track(
                self.basis.track,
                findings.procedure,
                self.basis.bundle,
                landmarks_s,
                sigmoidoscopy=self.basis.sigmoidoscopy,
                gaps=findings.gaps,
            )
        return as_result(findings, self.basis)

    def frames(self) -> dict[str, NDArray[Any]]:
        """Columns with a row for each analysed frame, ready for `pandas.DataFrame`."""
        if (track := self.basis.track) is None:
            return {}
        segment = np.full(len(track), "", object)
        for name, each in (self._findings().segments or {}).items():
            if each.start_s is not None and each.end_s is not None:
                segment[track.between(each.start_s, each.end_s)] = name.value
        return {
            "time_s": track.time_s.copy(),
            "recording": track.recording + 1,
            "frame_number": track.frame_number.copy(),
            "segment": segment,
            "usable": track.usable.copy(),
            "visibility": track.visibility.copy(),
            "score": grades(track.bbps, track.visibility),
            **{f"bbps_{score}": column.copy() for score, column in enumerate(track.bbps.T)},
        }

    def save(self, folder: str | Path) -> None:
        """Write frames.csv, timeline.png, timeline.svg and result.json."""
        from clearlumen.drawing.timeline import timeline_png, timeline_svg
        from ml.sheets.writing import Table, write_table

        (folder := Path(folder)).mkdir(parents=True, exist_ok=True)
        if (track := self.basis.track) is not None:
            columns = self.frames()
            values = (
                (each.astype(float).round(4) if each.dtype.kind == "f" else each).tolist()
                for each in columns.values()
            )
            rows = zip(*values, strict=True)
            write_table(folder / "frames.csv", Table("Frames", list(columns), rows))
            (folder / "timeline.png").write_bytes(timeline_png(self._findings(), track))
            (folder / "timeline.svg").write_text(timeline_svg(self._findings(), track), "utf-8")
        (folder / SAVED_FINDINGS).write_text(self.model_dump_json(), "utf-8")

    def __str__(self) -> str:
        return as_text(self._findings())

    def __eq__(self, other: object) -> bool:
        """By the findings alone, since arrays do not compare to one truth value."""
        return isinstance(other, BaseModel) and vars(self) == vars(other)

    def _repr_html_(self) -> str:
        from clearlumen.drawing.timeline import timeline_svg

        summary = f"<pre>{escape(str(self))}</pre>"
        if self.basis.track is None:
            return summary
        timeline = timeline_svg(self._findings(), self.basis.track)
        return f'{summary}<div style="max-width:60em;background:white">{timeline}</div>'

    def _findings(self) -> Findings:
        return cast(Findings, self)


class ColonoscopyResult(_WithBasis, ColonoscopyFindings):
    """BBPS for a colonoscopy. Its attributes are the fields of `analyze --json`."""


class CapsuleResult(_WithBasis, CapsuleFindings):
    """CC-Clear for a capsule recording. Its attributes are the fields of `analyze --json`."""


Result = ColonoscopyResult | CapsuleResult


def as_result(findings: Findings, basis: Basis) -> Result:
    kind = CapsuleResult if isinstance(findings, CapsuleFindings) else ColonoscopyResult
    result = kind(**vars(findings))
    result._basis = basis
    return result


def as_landmarks(given: Times | None) -> Landmarks | None:
    """One time or three: numbers of seconds, or text such as "5:10" or "310,402,530"."""
    if given is None:
        return None
    with suppress(ValueError, TypeError):
        times: Any = given.split(",") if isinstance(given, str) else given
        times_s = tuple(
            parse_seconds(each) if isinstance(each, str) else float(each)
            for each in ([times] if isinstance(times, Real) else times)
        )
        if len(times_s) in (1, len(Segment)):
            check_landmarks(times_s)
            return times_s
    raise InputError("Landmarks are one time or three, such as 5:10 or 310,402,530.")
