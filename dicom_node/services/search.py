"""Every study of some days, even from an archive that caps its answers without saying so.

An answer may be capped unless a longer one has been seen. So the period is halved, by date and
then by time of day, until each part's answer is shorter than the whole's. A period for which
the archive refuses to list anything, as dcm4chee does over its limit, is halved too.
"""

from collections import Counter
from dataclasses import dataclass, field
from datetime import date, timedelta
from typing import Self

from pydicom import Dataset

from dicom_node.errors import DicomError, PeerRefusalError, RetriableDicomError
from dicom_node.objects.values import day, text, texts
from dicom_node.services.archive import Archive, Level, Matches

STUDY_KEYS = dict.fromkeys(["StudyDate", "StudyTime", "ModalitiesInStudy", "StudyDescription"], "")
_DAY_S = 24 * 60 * 60
_DAY_WITHOUT_STUDIES = date(1971, 1, 1)
_QUIET_SECOND = 3 * 60 * 60 + 1234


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
    search.first_count = len(answer.by_uid)
    search.look_into(whole, answer)
    studies = [
        FoundStudy(uid, day(match, "StudyDate"), text(match, "StudyDescription"))
        for uid, match in search.found.items()
        if _has_modality(match, modality)
    ]
    return Found(studies, search.doubtful_days())


@dataclass(frozen=True)
class _Period:
    first: date
    last: date
    from_s: int = 0
    to_s: int = _DAY_S

    @property
    def is_timed(self) -> bool:
        return (self.from_s, self.to_s) != (0, _DAY_S)

    def control(self) -> Self:
        """A query of the same form that matches next to nothing."""
        if self.is_timed:
            return type(self)(self.first, self.last, _QUIET_SECOND, _QUIET_SECOND + 1)
        return type(self)(_DAY_WITHOUT_STUDIES, _DAY_WITHOUT_STUDIES)

    def keys(self) -> dict[str, str]:
        days = "-".join(dict.fromkeys(f"{each:%Y%m%d}" for each in (self.first, self.last)))
        times = "-".join(map(_clock, (self.from_s, self.to_s)))
        return {"StudyDate": days, "StudyTime": times if self.is_timed else ""}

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
    first_count: int = 0  # the archive's cap is no lower
    longest: int = 0  # of its answers
    said_capped: bool = False
    found: dict[str, Dataset] = field(default_factory=dict)
    unsettled: set[date] = field(default_factory=set)
    refused: set[_Period] = field(default_factory=set)  # as too broad

    @property
    def has_shown_a_cap(self) -> bool:
        return self.said_capped or len(self.found) > self.first_count

    def ask(self, period: _Period) -> Matches:
        try:
            answer = self._find(period)
        except (RetriableDicomError, PeerRefusalError):
            raise
        except DicomError:
            # No status means "too many": that is the cause only if a narrow query is answered.
            self._find(period.control())
            self.refused.add(period)
            answer = Matches({}, is_capped=True)
        self.found |= answer.by_uid
        self.longest = max(self.longest, len(answer.by_uid))
        self.said_capped |= answer.is_capped
        return answer

    def look_into(self, period: _Period, answer: Matches) -> None:
        if not self._may_be_capped(period, answer):
            return
        parts = self._split(period)
        # An archive that ignores the time gives both halves the same, and no time matches a study
        # that has none.
        distinct = {frozenset(part.by_uid) for part in parts.values()}
        is_stuck = len(distinct) < 2 and self.refused.isdisjoint(parts)
        if is_stuck or set(answer.by_uid).difference(*distinct):
            self.unsettled.add(period.first)
        if not is_stuck:
            for half, part in parts.items():
                self.look_into(half, part)

    def doubtful_days(self) -> set[date]:
        # A day that was refused has more studies than any answer holds.
        counts = Counter(day(match, "StudyDate") for match in self.found.values())
        refused_days = {each.first for each in self.refused if each.first == each.last}
        short = {each for each in refused_days if counts[each] <= self.longest}
        return self.unsettled | short if self.has_shown_a_cap else set()

    def _may_be_capped(self, period: _Period, answer: Matches) -> bool:
        if answer.is_capped:
            return True
        if self.refused and not self.first_count:  # such an archive answers in full or not at all
            return False
        if answer.is_whole and period.first == period.last and not self.has_shown_a_cap:
            return False
        return len(answer.by_uid) >= max(self.first_count, 2)

    def _split(self, period: _Period) -> dict[_Period, Matches]:
        try:
            return {half: self.ask(half) for half in period.halves()}
        except (RetriableDicomError, PeerRefusalError):
            raise
        except DicomError:
            if period.first < period.last:
                raise
            return {}  # it cannot search by time

    def _find(self, period: _Period) -> Matches:
        keys = STUDY_KEYS | period.keys() | {"ModalitiesInStudy": self.modality}
        return self.archive.find(Level.STUDY, **keys)


def _clock(seconds: int) -> str:
    """Empty at either end of the day, which leaves the range open."""
    minutes, second = divmod(seconds, 60)
    return f"{minutes // 60:02}{minutes % 60:02}{second:02}" if 0 < seconds < _DAY_S else ""


def _has_modality(match: Dataset, modality: str) -> bool:
    """The key is optional, so an archive may ignore it."""
    modalities = set(filter(None, texts(match, "ModalitiesInStudy")))
    return not modalities or modality in modalities
