from itertools import count
from pathlib import Path

import numpy as np

from ml.anatomy import Region, Site
from ml.datasets.frame import LabelledFrame, Patch
from ml.evaluation.frames import frame_sections
from ml.evaluation.model_card import describe_data, write_model_card
from ml.evaluation.observations import Observation, masked_share, outline_overlap
from ml.evaluation.report import write_report
from ml.evaluation.results import Evaluation
from ml.findings import BundleIdentity, Procedure

NAMES = count()


def frame(source="here", group="p", name=None, **labels):
    path = Path(f"{name or next(NAMES)}.jpg")
    return LabelledFrame(path, Procedure.COLONOSCOPY, group, source, **labels)


def graded(label, called, usable=True, **labels):
    labelled = frame(bbps=frozenset(label), **labels)
    return Observation(labelled, usable, 0, bbps=called, dirty_probability=1 - called / 3)


def sections(*seen):
    return {(each.topic, each.label_kind): each for each in frame_sections(seen, resamples=10)}


def counts(result, key):
    return result.measures[key].count, result.measures[key].n


def test_kinds_of_label_stay_apart_and_sources_are_shown():
    found = sections(
        graded({0, 1}, 1, source="a"),
        graded({3}, 1, source="b"),
        graded({1, 2}, 1, source="b"),
        graded({2}, 2, bbps_kind="model-labelled"),
    )
    expert = found["bbps-two-grades", "expert"]
    assert counts(expert.overall, "accuracy") == (1, 2)
    assert {part.name: counts(part, "accuracy") for part in expert.parts} == {
        "a": (1, 1),
        "b": (0, 1),
    }
    assert counts(found["bbps-two-grades", "model-labelled"].overall, "accuracy") == (1, 1)
    assert counts(found["bbps", "expert"].overall, "same_score") == (0, 1)


def test_a_picture_in_two_sources_counts_once():
    found = sections(*(graded({2}, 2, name="same", source=source) for source in "ab"))
    assert counts(found["bbps", "expert"].overall, "same_score") == (1, 1)


def test_a_usable_dirty_frame_that_is_dropped_is_counted():
    found = sections(
        Observation(frame(usable=True, hidden_share=0.6), False, 0),
        Observation(frame(usable=True, bbps=frozenset({0})), True, 0),
        Observation(frame(usable=False, hidden_share=0.6), False, 0),
        Observation(frame(usable=True, hidden_share=0.0), False, 0),
    )["usability", "expert"].overall
    assert (counts(found, "dirty_dropped"), counts(found, "accuracy")) == ((1, 2), (2, 4))


def test_partial_patches_count_as_clean_or_are_left_out():
    patches = tuple(Patch((0, 0, 1, 1), label) for label in ("clean", "partial", "dirty"))
    found = sections(Observation(frame(patches=patches), True, 0, patch_shares=(0.49, 0.6, 0.5)))
    assert counts(found["patches", "expert"].overall, "accuracy") == (2, 3)
    assert counts(found["clear-cut-patches", "expert"].overall, "accuracy") == (2, 2)


def test_a_frame_that_may_be_the_cecum_tests_nothing():
    places = [{Region.CECUM}, set(Region) - {Region.CECUM}, {Region.CECUM, Region.ASCENDING}]
    seen = [
        Observation(frame(regions=frozenset(each)), True, 0, cecum_probability=0.9, is_cecum=True)
        for each in places
    ]
    assert counts(sections(*seen)["cecum", "expert"].overall, "accuracy") == (1, 2)


def test_black_corners_are_neither_content_nor_mucosa():
    field, mask, outline = np.array([[[0, 1, 1, 1, 1]], [[0, 1, 1, 0, 0]], [[0, 0, 1, 1, 0]]]) > 0
    assert outline_overlap(mask, field, outline) == (1, 1, 3, 3)
    assert masked_share(mask, field, (0, 0, 2, 1)) == 1


def test_the_card_and_the_page_say_what_was_measured_and_keep_names_as_text(tmp_path):
    seen = [
        graded({0}, 0, source="Nerthus", group="a", split="test"),
        graded({3}, 3, source="<b>|ward", group="b", split="test", group_known=False),
    ]
    trained = frame("Nerthus", split="train", usable=True, content_kind="model-labelled")
    evaluation = Evaluation(
        bundle=BundleIdentity(name="mine", version="1", architecture="fast", digest="ab"),
        scope="The test split.",
        sections=frame_sections(seen),
    )
    data = describe_data([trained, *(each.frame for each in seen)])
    notes = {"Tried": "More rounds.", "Limits": "Few frames."}
    card = write_model_card(tmp_path, evaluation, data, notes).read_text("utf-8")
    headings = [line[3:] for line in card.splitlines() if line.startswith("## ")]
    assert headings == ["Main figures", "Limits", "Not validated", "Data", "Results", "Tried"]
    assert "| Nerthus | 1 (1) |  | 1 (1) | BBPS 1 | usability 1 |" in card
    assert "| All sources | Accuracy | 100.0% | 34.2% to 100.0% | 2 of 2 | 2 |" in card
    assert r"| \<b\>\|ward | not stated | not stated |" in card
    assert "Pogorelov" in card and "## Tried\n\nMore rounds." in card
    assert "Verdicts on whole colonoscopies: not measured" in card
    assert "Frame BBPS: not measured" not in card
    assert "&lt;b&gt;|ward" in write_report(evaluation, tmp_path).read_text("utf-8")


def test_the_gate_is_measured_with_dirty_frames_apart():
    found = sections(
        Observation(frame(site=Site.OUTSIDE), False, 0, bowel=0.1),
        Observation(frame(hidden_share=0.9, therapy=False), False, 0, bowel=0.2, therapy=0.9),
        Observation(frame(hidden_share=0.0, therapy=True), True, 0, bowel=0.9, therapy=0.9),
    )
    bowel, therapy = (found[topic, "expert"].overall for topic in ("bowel", "therapy"))
    assert (counts(bowel, "sensitivity"), counts(bowel, "specificity")) == ((1, 1), (1, 2))
    assert counts(bowel, "dirty_dropped") == counts(therapy, "dirty_dropped") == (1, 1)
    assert counts(therapy, "sensitivity") == (1, 1)
