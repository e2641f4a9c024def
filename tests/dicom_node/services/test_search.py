from dataclasses import dataclass
from datetime import date, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dicom_node.errors import DicomError
from dicom_node.objects.attributes import item
from dicom_node.services.archive import Matches
from dicom_node.services.query import MoveArchive
from dicom_node.services.search import find_studies
from tests.dicom_node.dcm4chee import dcm4chee

FIRST, LAST = date(2024, 2, 26), date(2024, 3, 3)


@dataclass
class CappingArchive:
    moments: list  # days after FIRST, and the time as written
    cap: int
    admits_it: bool = False
    knows_time: bool = True
    refuses: bool = False
    queries: int = 0

    def find(self, level, **keys):
        self.queries += 1
        found = [
            (str(number), item(StudyDate=day, StudyInstanceUID=str(number)))
            for number, (offset, time) in enumerate(self.moments)
            if within(day := f"{FIRST + timedelta(offset):%Y%m%d}", keys["StudyDate"])
            and (not self.knows_time or within(time, keys["StudyTime"]))
        ]
        if self.refuses and len(found) > self.cap:
            raise DicomError
        return Matches(dict(found[: self.cap]), self.admits_it and len(found) > self.cap)


def within(value, wanted):
    if "-" not in wanted:
        return wanted in ("", value)
    low, high = wanted.split("-")
    return bool(value) and low <= value <= (high or "~")


def search(archive):
    return find_studies(archive, FIRST, LAST, "ES")


days = st.integers(0, 6)
times = st.times().map(lambda time: f"{time:%H%M%S.%f}")


@given(
    st.lists(st.tuples(days, times), max_size=40, unique_by=lambda each: (each[0], each[1][:6])),
    st.integers(3, 10),
    st.booleans(),
    st.booleans(),
)
def test_every_study_is_found_whatever_the_cap(moments, cap, admits_it, refuses):
    found = search(CappingArchive(moments, cap, admits_it, refuses=refuses))
    assert len(found.studies) == len(moments)
    assert not (refuses and found.doubtful_days)


@given(
    st.lists(st.tuples(days, st.sampled_from(["", "000000", "1030", "120000"])), max_size=30),
    st.integers(2, 6),
    st.booleans(),
)
def test_a_day_that_an_admitted_cap_leaves_short_is_named(moments, cap, knows_time):
    archive = CappingArchive(moments, cap, admits_it=True, knows_time=knows_time)
    found = search(archive)
    missed = set(range(len(moments))) - {int(each.uid) for each in found.studies}
    assert {FIRST + timedelta(moments[each][0]) for each in missed} <= found.doubtful_days
    assert archive.queries < 7 * 4 * 2 * 18


def test_an_archive_without_a_cap_is_asked_three_times_and_leaves_no_doubt():
    archive = CappingArchive([(day, "") for day in range(7)] * 30, cap=1000)
    found = search(archive)
    assert (len(found.studies), found.doubtful_days, archive.queries) == (210, set(), 3)


def test_a_silent_cap_on_a_day_without_times_is_named():
    found = search(CappingArchive([(0, "")] * 12 + [(5, "")], cap=10))
    assert found.doubtful_days == {FIRST}


def test_other_modalities_are_left_out_if_the_archive_ignores_that_key():
    class Careless:
        def find(self, level, **keys):
            return Matches(
                {
                    "1": item(StudyDate="20240301", ModalitiesInStudy=["SR", "ES"]),
                    "2": item(StudyDate="20240301", ModalitiesInStudy="CT"),
                    "3": item(StudyDate="20240301"),
                }
            )

    assert [each.uid for each in search(Careless()).studies] == ["1", "3"]


@pytest.mark.parametrize(("time", "knows_time"), [("", True), ("103000", True), ("103000", False)])
def test_a_refused_day_that_cannot_be_split_is_named(time, knows_time):
    archive = CappingArchive([(0, time)] * 4 + [(5, "")], 3, knows_time=knows_time, refuses=True)
    found = search(archive)
    assert (len(found.studies), found.doubtful_days) == (1, {FIRST})
    assert archive.queries < 100


def test_dcm4chee_refuses_what_is_too_broad_and_is_asked_for_less():
    index = CappingArchive([(0, "080000"), (0, "090000"), (0, "140000"), (4, "")], cap=100)

    def matches_of(query):
        keys = {"StudyDate": query.StudyDate, "StudyTime": query.StudyTime}
        return list(index.find(None, **keys).by_uid.values())

    with dcm4chee(matches_of, limit=2) as peer:
        found = search(MoveArchive(peer, "NODE"))
    assert (len(found.studies), found.doubtful_days) == (4, set())
    with dcm4chee(matches_of, limit=-1) as peer, pytest.raises(DicomError, match="0xC000"):
        search(MoveArchive(peer, "NODE"))
