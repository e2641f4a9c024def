from collections import Counter
from dataclasses import replace
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ml.datasets.frame import LabelledFrame
from ml.datasets.splits import assign_splits
from ml.errors import LabelError
from ml.findings import Procedure


def frame(name, group, bbps=2, split=None):
    return LabelledFrame(
        Path(f"{name}.jpg"), Procedure.COLONOSCOPY, str(group), "here", split, frozenset({bbps})
    )


@given(st.lists(st.tuples(st.integers(0, 40), st.integers(0, 15), st.integers(0, 3))), st.randoms())
def test_no_group_or_picture_spans_two_splits_whatever_the_order(rows, random):
    frames = [frame(*row) for row in rows]
    assigned = assign_splits(frames)
    assert [replace(each, split=None) for each in assigned] == frames
    assert len({(f.group, f.split) for f in assigned}) == len({f.group for f in frames})
    assert len({(f.path, f.split) for f in assigned}) == len({f.path for f in frames})
    random.shuffle(frames)
    assert set(assign_splits(frames)) == set(assigned)


def test_each_score_is_divided_alike_and_the_seed_matters():
    frames = [frame(n, n, bbps=0 if n < 7 else 3) for n in range(77)]
    counts = Counter((min(each.bbps), each.split) for each in assign_splits(frames))
    assert [counts[0, split] for split in ("train", "validation", "test")] == [5, 1, 1]
    assert [counts[3, split] for split in ("train", "validation", "test")] == [50, 10, 10]
    assert assign_splits(frames, seed=1) != assign_splits(frames)


def test_a_given_test_set_covers_its_patients_and_does_not_grow():
    frames = [frame("given", 0, split="test"), *(frame(n, n) for n in range(20))]
    tested = [each.path.stem for each in assign_splits(frames) if each.split == "test"]
    assert tested == ["given", "0"]


def test_a_patient_in_two_splits_is_refused():
    with pytest.raises(LabelError, match=r"a\.jpg is in train and b\.jpg is in test"):
        assign_splits([frame("a", 1, split="train"), frame("b", 1, split="test")])
