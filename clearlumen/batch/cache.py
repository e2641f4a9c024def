"""Analyses kept in a folder, so that a run which is repeated or resumed decodes nothing twice."""

import hashlib
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from zipfile import BadZipFile

import numpy as np

from clearlumen.api.result import SAVED_FINDINGS, Basis, Result, as_result
from clearlumen.api.studies import analyze
from ml.findings import FINDINGS, Procedure
from ml.pipeline.outputs import OnProgress, maker_of
from ml.runtime.model import Model
from ml.scoring.segments import Landmarks
from ml.sheets.writing import replacing
from ml.track import Track


@dataclass(frozen=True)
class CachedAnalyses:
    """One is used again while its files, the procedure, the bundle and the program are the same."""

    folder: Path
    model: Model

    def analyze(
        self,
        files: Sequence[Path],
        procedure: Procedure | None,
        landmarks_s: Landmarks | None,
        out: Path | None = None,
        on_progress: OnProgress | None = None,
    ) -> Result:
        file = self._file_for(files, procedure)
        if kept := self._load(file):
            result = kept.rescore(landmarks_s)
            if not out or result.skip_reason or _is_saved(result, out):
                return result
        # Without `out` the landmarks come last, so that a mistyped one wastes no analysis.
        result = analyze(
            files,
            procedure=procedure,
            landmarks=landmarks_s if out else None,
            out=out,
            model=self.model,
            on_progress=on_progress,
        )
        self._save(result, file)
        return result.rescore(landmarks_s) if landmarks_s and not out else result

    def _file_for(self, files: Sequence[Path], procedure: Procedure | None) -> Path:
        stats = [(str(file.resolve()), file.stat()) for file in files]
        versions = sorted((name, stat.st_size, stat.st_mtime_ns) for name, stat in stats)
        key = repr((versions, str(procedure), maker_of(self.model.bundle.identity)))
        return self.folder / f"{hashlib.sha256(key.encode()).hexdigest()[:32]}.npz"

    def _load(self, file: Path) -> Result | None:
        with suppress(OSError, ValueError, KeyError, EOFError, BadZipFile):
            with file.open("rb") as content, np.load(content, allow_pickle=False) as stored:
                arrays = dict(stored)
            findings = FINDINGS.validate_json(arrays.pop("findings").item())
            sigmoidoscopy = bool(arrays.pop("sigmoidoscopy"))
            track = Track(**arrays) if arrays else None
            return as_result(findings, Basis(self.model.bundle, track, sigmoidoscopy))
        return None

    def _save(self, result: Result, file: Path) -> None:
        track = result.basis.track
        arrays = {} if track is None else track.arrays()
        arrays["sigmoidoscopy"] = np.array(result.basis.sigmoidoscopy)
        self.folder.mkdir(parents=True, exist_ok=True)
        with replacing(file) as draft:
            np.savez(draft, allow_pickle=False, findings=result.model_dump_json(), **arrays)


def _is_saved(result: Result, out: Path) -> bool:
    saved = out / SAVED_FINDINGS
    return saved.is_file() and saved.read_text("utf-8", "replace") == result.model_dump_json()
