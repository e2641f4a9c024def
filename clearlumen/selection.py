"""Which of a study's recordings count, with the outputs of each. No Django here."""

from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import Protocol

from clearlumen.identity import pixel_digest
from clearlumen.sources import Source, open_recordings
from dicom_node.errors import DicomError
from dicom_node.objects.header import Header
from dicom_node.objects.joining import is_joined
from dicom_node.objects.pixel_data import locate_pixel_data
from dicom_node.objects.procedure import ProcedureHint, other_examination, other_modality
from ml.errors import RecordingError
from ml.findings import Procedure
from ml.pipeline.analysis import check_study_length
from ml.pipeline.outputs import OnProgress, RecordingOutputs, compute_outputs
from ml.runtime.model import Model
from ml.scoring.colonoscopy.withdrawal import is_gastroscopy
from ml.video.limits import LONGEST_S, MOST_FRAMES

PROCEDURES = {
    ProcedureHint.COLONOSCOPY: Procedure.COLONOSCOPY,
    ProcedureHint.CAPSULE: Procedure.CAPSULE,
}
UPPER_GI = "The header says that this examines the upper GI tract, and its pictures agree."


class OutputStore(Protocol):
    def load(self, path: Path) -> RecordingOutputs | None: ...

    def save(self, path: Path, outputs: RecordingOutputs) -> None: ...


@dataclass
class RecordingSelection:
    """Each recording is in one of the three, or else is a copy or holds stills."""

    scored: dict[Path, RecordingOutputs] = field(default_factory=dict)
    faults: dict[Path, RecordingError] = field(default_factory=dict)
    left_out: dict[Path, str] = field(default_factory=dict)  # with the reason


@dataclass
class Selector:
    model: Model
    procedure: Procedure | None  # given, it overrides what the headers say
    store: OutputStore | None = None
    on_progress: OnProgress | None = None

    def select(self, sources: Sequence[Source], arrival: Sequence[Path]) -> RecordingSelection:
        """The sources are in recording order. Of two copies, the first to arrive counts."""
        selection = RecordingSelection(left_out={} if self.procedure else _ruled_out(sources))
        sources = [source for source in sources if source.path not in selection.left_out]
        doubted = set() if self.procedure else {each.path for each in sources if _is_doubted(each)}
        believed = [source.header for source in sources if source.path not in doubted]
        procedure = self.procedure or _stated_procedure(believed)
        has_video = not all(map(is_joined, believed))
        groups = _copies(sources, arrival)
        _check_declared_frames([source.header for source, *_ in groups])
        # The first decides the procedure, unless a header does.
        groups.sort(key=lambda group: (group[0].path in doubted, is_joined(group[0].header)))
        for position, copies in enumerate(groups):
            if is_joined(copies[0].header) and has_video and procedure is Procedure.COLONOSCOPY:
                continue  # stills after all
            is_doubted = copies[0].path in doubted
            try:
                source, outputs = self._first_sound(
                    copies,
                    Procedure.COLONOSCOPY if is_doubted else procedure,
                    self._progress(position, len(groups)),
                )
            except RecordingError as error:
                selection.faults[copies[0].path] = error
                continue
            if is_doubted and (is_gastroscopy(outputs.track) or not outputs.track.usable.any()):
                selection.left_out[source.path] = _not_the_colon(source.header) or UPPER_GI
            elif (procedure := procedure or outputs.procedure) is outputs.procedure:
                selection.scored[source.path] = outputs
            else:
                cause = "It may show the colon, but is no capsule's recording."
                selection.faults[source.path] = RecordingError(cause)
        _drop_encoded_copies(selection.scored, arrival)
        if procedure is Procedure.CAPSULE:
            _drop_wrong_clocks(selection, sources)
        return selection

    def _progress(self, position: int, count: int) -> Callable[[float], None]:
        def advance(share: float) -> None:
            if self.on_progress:
                self.on_progress((position + share) / count)

        return advance

    def _first_sound(
        self, copies: Sequence[Source], procedure: Procedure | None, on_progress: OnProgress
    ) -> tuple[Source, RecordingOutputs]:
        """A later copy may have a mended header."""
        for source in copies[:-1]:
            with suppress(RecordingError):
                return source, self._outputs(source, procedure, on_progress)
        return copies[-1], self._outputs(copies[-1], procedure, on_progress)

    def _outputs(
        self, source: Source, procedure: Procedure | None, on_progress: OnProgress
    ) -> RecordingOutputs:
        stored = self.store.load(source.path) if self.store else None
        if stored and procedure in (None, stored.procedure):
            return stored
        try:
            [recording] = open_recordings([source])
            outputs = compute_outputs(recording, self.model, procedure, on_progress)
        except DicomError as error:
            raise RecordingError(str(error)) from error
        if self.store:
            self.store.save(source.path, outputs)
        return outputs


def _ruled_out(sources: Sequence[Source]) -> dict[Path, str]:
    """By the headers alone. Beside what may be a colon, a description could be a slip."""
    reasons = {
        source.path: reason for source in sources if (reason := _not_the_colon(source.header))
    }
    if len(reasons) == len(sources):
        return reasons
    return {
        each.path: reasons[each.path] for each in sources if other_modality(each.header.dataset)
    }


def _not_the_colon(header: Header) -> str | None:
    if modality := other_modality(header.dataset):
        return f"The header gives the modality as {modality}, which is not endoscopy."
    if other := other_examination(header.dataset):
        return f"The header says that this is {other}, and only the colon is scored."
    return None


def _is_doubted(source: Source) -> bool:
    """Then its pictures decide. They cannot tell a small-bowel capsule, so that one counts."""
    header = source.header
    return header.hint is ProcedureHint.UPPER_GI or (
        header.hint is not ProcedureHint.CAPSULE and bool(other_examination(header.dataset))
    )


def _stated_procedure(headers: Sequence[Header]) -> Procedure | None:
    stated = {PROCEDURES[header.hint] for header in headers if header.hint in PROCEDURES}
    if len(stated) > 1:
        raise RecordingError("the study mixes colonoscopy and capsule recordings")
    return stated.pop() if stated else None


def _check_declared_frames(headers: Sequence[Header]) -> None:
    """Before any is decoded. One that is too long by itself fails alone."""
    counts = [header.frame_count or 0 for header in headers]
    check_study_length(sum(count for count in counts if 0 < count <= MOST_FRAMES), 0)


def _copies(sources: Sequence[Source], arrival: Sequence[Path]) -> list[list[Source]]:
    """Groups with the same pixel data. Only what is equally long needs reading."""
    if len(sources) < 2:
        return [[source] for source in sources]
    lengths = [_pixel_bytes(source.path) for source in sources]
    rivals = Counter(lengths)
    groups: dict[object, list[Source]] = {}
    for source, length in zip(sources, lengths, strict=True):
        key = pixel_digest(source.path) if length and rivals[length] > 1 else source.path
        groups.setdefault(key, []).append(source)
    return [sorted(group, key=lambda each: arrival.index(each.path)) for group in groups.values()]


def _pixel_bytes(path: Path) -> int | None:
    try:
        return sum(locate_pixel_data(path).lengths)
    except DicomError:
        return None


def _drop_encoded_copies(scored: dict[Path, RecordingOutputs], arrival: Sequence[Path]) -> None:
    kept: list[RecordingOutputs] = []
    for path in sorted(scored, key=arrival.index):
        if any(map(scored[path].show_the_same, kept)):
            del scored[path]
        else:
            kept.append(scored[path])


def _drop_wrong_clocks(selection: RecordingSelection, sources: Sequence[Source]) -> None:
    """Capsule recordings sit at their own times. The most frames that fit the limit count."""
    starts = {
        each.path: each.header.acquired_at for each in sources if each.path in selection.scored
    }
    timed = {path: start for path, start in starts.items() if start}
    if not timed or len(timed) < len(starts):
        return

    def fitting(first: datetime) -> list[Path]:
        return [
            path
            for path, start in timed.items()
            if start >= first
            and (start - first).total_seconds() + selection.scored[path].track.time_s[-1]
            <= LONGEST_S
        ]

    # Among equals the latest wins, since a clock that was reset shows the past.
    choices = map(fitting, sorted(timed.values(), reverse=True))
    kept = max(choices, key=lambda paths: sum(len(selection.scored[each].track) for each in paths))
    for path in timed.keys() - kept:
        del selection.scored[path]
        selection.faults[path] = RecordingError(
            f"By its clock it lies over {LONGEST_S // 3600} hours from the other recordings."
        )
