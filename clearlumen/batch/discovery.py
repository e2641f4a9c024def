"""The recordings among files and folders: each plain video, and each DICOM study."""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from clearlumen.recordings import RECORDING_KINDS
from clearlumen.sources import is_meant_as_dicom
from dicom_node.errors import DicomError
from dicom_node.objects.header import Header, read_header
from dicom_node.objects.pixel_data import locate_pixel_data
from ml.datasets.files import files_under, is_picture
from ml.errors import RecordingError
from ml.video.recording import video_file
from ml.video.streams.container import open_stream

# In a folder, such a file gets a row even if it does not open. Others are judged by their content.
VIDEO_SUFFIX = re.compile(
    r"\.(3gp|asf|avi|dv|flv|h?26[45]|hevc|m2ts?|m[24]v|mjpe?g|mkv|mov|mp4|mpe?g|m?ts|mxf|ogv|vob"
    r"|webm|wmv)",
    re.IGNORECASE,
)


@dataclass
class TableEntry:
    """One row of the table."""

    path: Path
    files: list[Path] = field(default_factory=list)
    study_uid: str = ""
    error: str = ""  # known before any analysis


@dataclass
class _Study:
    uid: str
    files: list[Path] = field(default_factory=list)
    recordings: list[Path] = field(default_factory=list)
    sound_uids: set[str] = field(default_factory=set)
    damaged: list[tuple[str, TableEntry]] = field(default_factory=list)  # by SOP Instance UID

    def add(self, path: Path, header: Header) -> None:
        if header.kind in RECORDING_KINDS:
            try:
                locate_pixel_data(path)
            except DicomError as error:
                self.damaged.append(
                    (header.instance_uid, TableEntry(path, [], self.uid, str(error)))
                )
                return
            self.recordings.append(path)
            self.sound_uids.add(header.instance_uid)
        self.files.append(path)

    def entries(self) -> Iterator[TableEntry]:
        """A damaged file has its own row, and is a gap in the rest unless a copy is sound."""
        yield from (entry for _, entry in self.damaged)
        if self.recordings or (self.files and not self.damaged):
            lost = [entry.path for uid, entry in self.damaged if uid not in self.sound_uids]
            yield TableEntry(
                (self.recordings or self.files)[0], sorted(self.files + lost), self.uid
            )


def find_recordings(paths: Iterable[Path], ignored: Collection[Path] = ()) -> list[TableEntry]:
    """In the order of their paths. `ignored` are the run's own files and folders."""
    entries: list[TableEntry] = []
    unidentified: list[Path] = []
    studies: dict[tuple[str, str], _Study] = {}
    for path, is_named in _files(paths, ignored, entries):
        try:
            if not is_meant_as_dicom(path):
                if is_named or _is_video(path):
                    entries.append(TableEntry(path, [path]))
            elif not (header := read_header(path)).is_ours:
                key = header.study_uid, header.patient_id
                studies.setdefault(key, _Study(header.study_uid)).add(path, header)
        except DicomError as error:
            entries.append(TableEntry(path, error=str(error)))
            unidentified += [] if is_named else [path]
        except OSError as error:
            entries.append(TableEntry(path, error=cause_of(error)))
            unidentified += [] if is_named or path.suffix.lower() != ".dcm" else [path]
    entries += [entry for study in studies.values() for entry in study.entries()]
    _give_studies_their_folders(entries, unidentified)
    return sorted(entries, key=lambda entry: entry.path)


def cause_of(error: OSError) -> str:
    return f"{error.filename}: {error.strerror}." if error.filename else f"{error}."


def _files(
    paths: Iterable[Path], ignored: Collection[Path], faults: list[TableEntry]
) -> Iterator[tuple[Path, bool]]:
    """Each once, however many links and folders lead to it, with whether the user named it."""

    def note(error: OSError) -> None:
        faults.append(TableEntry(Path(error.filename), error=cause_of(error)))

    own, seen = [Path(os.path.realpath(each)) for each in ignored], set()
    for given in sorted(paths, key=os.path.isdir):
        is_named = not os.path.isdir(given)  # noqa: PTH112 (Path.is_dir raises on long names)
        for path in [given] if is_named else files_under(given, note):
            real = Path(os.path.realpath(path))
            if real in seen or path.name == "DICOMDIR" or any(map(real.is_relative_to, own)):
                continue
            seen.add(real)
            if not os.path.exists(path) or path.is_file():  # noqa: PTH110
                yield path, is_named
            elif is_named:  # a pipe or a device would never end
                faults.append(TableEntry(path, error="This is not a file or a folder."))


def _is_video(path: Path) -> bool:
    if (is_called_so := bool(VIDEO_SUFFIX.fullmatch(path.suffix))) or is_picture(path):
        return is_called_so
    try:
        with open_stream(video_file(path)):
            return True
    except RecordingError:
        return False


def _give_studies_their_folders(entries: list[TableEntry], unidentified: list[Path]) -> None:
    """A study that is alone in its folder is scored as `analyze` would score that folder."""
    sound = [entry for entry in entries if entry.files]
    held = Counter(folder for entry in sound for folder in entry.path.parents)
    unreadable = defaultdict(list)
    for path in unidentified:
        unreadable[path.parent].append(path)
    for entry in sound:
        if not entry.study_uid or len({file.is_absolute() for file in entry.files}) > 1:
            continue
        folder = Path(os.path.commonpath([file.parent for file in entry.files]))
        if held[folder] == 1:
            entry.path = folder if len(entry.files) > 1 else entry.path
            folders = {file.parent for file in entry.files}
            entry.files += sorted(path for each in folders for path in unreadable[each])
