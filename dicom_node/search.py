"""Every study of some days, even from an archive that caps its answers without saying so.

An answer may be capped unless a longer one has been seen. So the period is halved, by date and
then by time of day, until each part's answer is shorter than the whole's.
"""

from dataclasses import dataclass, field
from datetime import date, timedelta
from typing import Self

from pydicom import Dataset

from dicom_node.archive import Archive, Level, Matches
from dicom_node.values import day, text, texts

STUDY_KEYS = dict.fromkeys(["StudyDate", "StudyTime", "ModalitiesInStudy", "StudyDescription"], "")
_DAY_S = 24 * 60 * 60


@dataclass(frozen=True)
class FoundStudy:
    uid: str
    day: date | None
    description: str = field(repr=False)


@dataclass(frozen=True)
class Found:
    studies: list[FoundStudy]
    doubtful_days: set[date]  # the archive caps its answers, and these could not be split enough


def find_studies(archive: Archive, first: date, last: date, modality: str) -> Found:
    search = _Search(archive, modality)
    whole = _Period(first, last)
    answer = search.ask(whole)
    search.cap = max(len(answer.by_uid), 2)
    search.look_into(whole, answer)
    studies = [
        FoundStudy(uid, day(match, "StudyDate"), text(match, "StudyDescription"))
        for uid, match in search.found.items()
        if _has_modality(match, modality)
    ]
    caps = search.said_capped or len(search.found) > len(answer.by_uid)
    return Found(studies, search.unsettled if caps else set())


@dataclass(frozen=True)
class _Period:
    first: date
    last: date
    from_s: int = 0
    to_s: int = _DAY_S

    def keys(self) -> dict[str, str]:
        days = "-".join(dict.fromkeys(f"{each:%Y%m%d}" for each in (self.first, self.last)))
        times = "-".join(map(_clock, (self.from_s, self.to_s)))
        return {"StudyDate": days, "StudyTime": "" if times == "-" else times}

    def halves(self) -> list[Self]:
        part, (first, last) = type(self), (self.first, self.last)
        if first < last:
            middle = first + (last - first) // 2
            return [part(first, middle), part(middle + timedelta(days=1), last)]
        if self.to_s - self.from_s <= 1:
            return []
        # They share a second, or a time with a fraction would fall between them.
        middle_s = (self.from_s + self.to_s) // 2
        return [part(first, last, self.from_s, middle_s), part(first, last, middle_s, self.to_s)]


@dataclass
class _Search:
    archive: Archive
    modality: str
    cap: int = 0  # the archive's is no lower
    said_capped: bool = False
    found: dict[str, Dataset] = field(default_factory=dict)
    unsettled: set[date] = field(default_factory=set)

    def ask(self, period: _Period) -> Matches:
        keys = STUDY_KEYS | period.keys() | {"ModalitiesInStudy": self.modality}
        answer = self.archive.find(Level.STUDY, **keys)
        self.found |= answer.by_uid
        self.said_capped |= answer.is_capped
        return answer

    def look_into(self, period: _Period, answer: Matches) -> None:
        if not answer.is_capped and len(answer.by_uid) < self.cap:
            return
        halves = period.halves()
        parts = [self.ask(half) for half in halves]
        # An archive that ignores the time gives both halves the same, and no time matches a study
        # that has none.
        is_stuck = not parts or parts[0].by_uid.keys() == parts[1].by_uid.keys()
        lost = set(answer.by_uid).difference(*(part.by_uid for part in parts))
        if is_stuck or lost:
            self.unsettled.add(period.first)
        if not is_stuck:
            for half, part in zip(halves, parts, strict=True):
                self.look_into(half, part)


def _clock(seconds: int) -> str:
    """Empty at either end of the day, which leaves the range open."""
    minutes, second = divmod(seconds, 60)
    return f"{minutes // 60:02}{minutes % 60:02}{second:02}" if 0 < seconds < _DAY_S else ""


def _has_modality(match: Dataset, modality: str) -> bool:
    """The key is optional, so an archive may ignore it."""
    modalities = set(filter(None, texts(match, "ModalitiesInStudy")))
    return not modalities or modality in modalities
