"""Score every recording in some files and folders into one table."""

import hashlib
import os
import time
from collections.abc import Callable, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor, as_completed
from pathlib import Path
from threading import Event

from clearlumen.api.result import as_landmarks
from clearlumen.batch.cache import CachedAnalyses
from clearlumen.batch.discovery import TableEntry, cause_of, find_recordings
from clearlumen.batch.landmarks import landmarks_by_path
from clearlumen.batch.table import TableRow, check_may_write, write_rows
from ml.datasets.sheets import SHEET_SUFFIXES
from ml.errors import DeviceError, InputError
from ml.findings import Procedure
from ml.runtime.model import Model
from ml.video.parallel import core_count

# Each recording is spread over the cores itself. Others fill the time in which it opens and ends.
MOST_AT_ONCE = 4
WRITE_EVERY_S = 10

OnRow = Callable[[TableRow, int, int], None]  # with how many are done, and of how many


def score_into_table(
    paths: Sequence[Path],
    table: Path,
    model: Model,
    procedure: Procedure | None,
    landmarks: str | None,
    out: Path | None,
    on_row: OnRow,
) -> list[TableRow]:
    """`landmarks` names a sheet, or gives times for all. A stopped run writes what it has."""
    check_may_write(table)
    sheets = [Path(landmarks)] if landmarks and landmarks.lower().endswith(SHEET_SUFFIXES) else []
    times_s = None if sheets else as_landmarks(landmarks)
    if any(sheet.resolve() == table.resolve() for sheet in sheets):
        raise InputError("The table would replace the sheet of landmarks. Choose another name.")
    cache = CachedAnalyses(table.with_name(f"{table.name}.work"), model)
    if not (entries := find_recordings(paths, [table, cache.folder, *sheets])):
        raise InputError("No video and no DICOM file was found there.")
    placed = landmarks_by_path(sheets[0], entries) if sheets else {}
    for folder in filter(None, [cache.folder, out]):  # a bad one fails before the long part
        folder.mkdir(parents=True, exist_ok=True)
    stopping = Event()

    def stop_if_asked(_share: float) -> None:
        if stopping.is_set():
            raise CancelledError

    def score(entry: TableEntry) -> TableRow:
        if entry.error:
            return TableRow.failed(entry, entry.error)
        folder = out and out / _folder_name(entry)
        try:
            landmarks_s = placed.get(entry.path, times_s)
            result = cache.analyze(entry.files, procedure, landmarks_s, folder, stop_if_asked)
        except InputError as error:
            return TableRow.failed(entry, str(error))
        except OSError as error:
            return TableRow.failed(entry, cause_of(error))
        except DeviceError:
            raise  # every later recording would fail too
        except Exception as error:  # its message may quote patient data
            return TableRow.failed(entry, f"The analysis failed ({type(error).__name__}).")
        return TableRow.scored(entry, result, folder)

    rows: list[TableRow] = []
    threads, written_at = ThreadPoolExecutor(min(core_count(), MOST_AT_ONCE)), time.monotonic()
    try:
        for done in as_completed([threads.submit(score, entry) for entry in entries]):
            rows.append(done.result())
            on_row(rows[-1], len(rows), len(entries))
            if time.monotonic() - written_at > WRITE_EVERY_S:
                write_rows(table, rows)
                written_at = time.monotonic()
    finally:
        stopping.set()
        threads.shutdown(cancel_futures=True)
        if rows:
            write_rows(table, rows)
    return rows


def _folder_name(entry: TableEntry) -> str:
    """Recordings in different folders often share a name."""
    place = entry.path.resolve()
    return f"{place.stem[:40]}-{hashlib.sha256(os.fsencode(place)).hexdigest()[:8]}"
