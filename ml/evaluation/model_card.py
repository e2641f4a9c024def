"""Write a bundle's MODEL_CARD.md from its evaluation and its training data."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import get_args

from ml.bundles.bundle import MODEL_CARD
from ml.datasets.credits import credit_for
from ml.datasets.frame import LabelKind, LabelledFrame, Split
from ml.evaluation import wording
from ml.evaluation.markdown import plain, table
from ml.evaluation.results import Estimate, Evaluation, Section
from ml.findings import Procedure, Value

# The report holds every measure; the card, those that say most.
_SHOWN = {"auc", "accuracy", "sensitivity", "specificity", "f1", "ece", "dirty_dropped"}
_SHOWN |= {"quadratic_kappa", "same_score", "mae", "bias", "iou", "content_iou"}
_SHOWN |= {"indeterminate", "called_adequate"}
_FIGURE_COLUMNS = ("Measure", "Value", "95% interval", "n", "Groups")
_MAIN = {"recordings-adequacy-bundle", "bbps-two-grades", "patches", "outlines", "cecum"}
_NEEDS_EXPERTS = (
    (Procedure.COLONOSCOPY, "recordings-adequacy-bundle", "Verdicts on whole colonoscopies"),
    (Procedure.CAPSULE, "recordings-adequacy-bundle", "Verdicts on whole capsule recordings"),
    (Procedure.COLONOSCOPY, "bbps-two-grades", "Frame BBPS"),
    (Procedure.COLONOSCOPY, "usability", "The choice of usable frames"),
    (Procedure.COLONOSCOPY, "cecum", "Cecum recognition"),
    (Procedure.COLONOSCOPY, "outlines", "Colonoscopy masks"),
    (Procedure.CAPSULE, "outlines", "Capsule masks"),
)


class SourceDescription(Value):
    name: str
    frames: dict[Split, int]
    groups: dict[Split, int]
    patients_known: bool = True
    labels: dict[LabelKind, dict[str, int]]  # how many of each sort, by who set them
    credit: str = "not stated"
    licence: str = "not stated"


def describe_data(frames: Sequence[LabelledFrame]) -> list[SourceDescription]:
    """One description for each source. Frames without a split count as training frames."""
    by_source = defaultdict(list)
    for frame in frames:
        by_source[frame.source].append(frame)
    return [_describe(name, by_source[name]) for name in sorted(by_source)]


def write_model_card(
    folder: Path,
    evaluation: Evaluation,
    data: Sequence[SourceDescription],
    extra: Mapping[str, str] | None = None,
) -> Path:
    """`extra` adds sections: a heading and its Markdown. One called Limits joins the first page."""
    bundle = evaluation.bundle
    notes = {heading: f"## {heading}\n\n{body.strip()}" for heading, body in (extra or {}).items()}
    blocks = [
        f"# Model card: {plain(bundle.name)} {plain(bundle.version)}",
        "Scores bowel cleanliness in colonoscopy and colon-capsule pictures, for a clinician to "
        "review. It is not a cleared medical device. "
        f"Architecture `{bundle.architecture}`, digest `{bundle.digest}`.",
        *_main_figures(evaluation),
        *([notes.pop("Limits")] if "Limits" in notes else []),
        "## Not validated",
        "\n".join(f"- {line}" for line in _not_validated(evaluation, data)),
        *_data(data),
        "## Results",
        f"{plain(evaluation.scope)} {wording.METHODS}",
        *(block for section in evaluation.sections for block in _results(section)),
        *notes.values(),
    ]
    path = folder / MODEL_CARD
    path.write_text("\n\n".join(blocks) + "\n", encoding="utf-8")
    return path


def _describe(name: str, frames: list[LabelledFrame]) -> SourceDescription:
    labels: dict[LabelKind, Counter[str]] = defaultdict(Counter)
    for frame in frames:
        for kind, sort in _labels(frame):
            labels[kind][sort] += 1
    splits = {
        split: [frame for frame in frames if (frame.split or "train") == split]
        for split in get_args(Split)
    }
    credit = credit_for(name)
    return SourceDescription(
        name=name,
        frames={split: len({frame.path for frame in part}) for split, part in splits.items()},
        groups={split: len({frame.group for frame in part}) for split, part in splits.items()},
        patients_known=all(frame.group_known for frame in frames),
        labels={kind: dict(counts) for kind, counts in labels.items()},
        credit=credit.authors if credit else "not stated",
        licence=credit.licence if credit else "not stated",
    )


def _labels(frame: LabelledFrame) -> Iterator[tuple[LabelKind, str]]:
    anatomy = frame.anatomy_kind or frame.content_kind
    sorts: list[tuple[object, LabelKind, str]] = [
        (frame.bbps, frame.bbps_kind, "BBPS"),
        (frame.usable, frame.content_kind, "usability"),
        (frame.enhanced, frame.content_kind, "light"),
        (frame.therapy, frame.content_kind, "therapy"),
        (frame.site, anatomy, "site"),
        (frame.regions, anatomy, "region"),
        (frame.hidden_share, frame.content_kind, "hidden share"),
        (frame.obscured, frame.content_kind, "clean or reduced view"),
        (frame.mask, frame.content_kind, "outlines"),
    ]
    yield from ((kind, sort) for label, kind, sort in sorts if label is not None)
    yield from ((patch.kind or frame.content_kind, "patches") for patch in frame.patches)


def _main_figures(evaluation: Evaluation) -> Iterator[str]:
    rows = [
        [wording.heading(section), *_figure(key, estimate)]
        for section in evaluation.sections
        if section.topic in _MAIN
        for key, estimate in wording.headlines(section)[:1]
    ]
    if rows:
        yield "## Main figures"
        yield plain(evaluation.scope)
        yield table(["Question", *_FIGURE_COLUMNS], rows)


def _not_validated(evaluation: Evaluation, data: Sequence[SourceDescription]) -> Iterator[str]:
    yield "Any clinical use."
    yield "The position of the flexures, and so which segment a frame belongs to."
    measured = {(s.procedure, s.topic) for s in evaluation.sections if s.label_kind == "expert"}
    for procedure, topic, claim in _NEEDS_EXPERTS:
        if (procedure, topic) not in measured:
            yield f"{claim}: not measured against experts here."
    tested = [source for source in data if source.frames.get("test")]
    unseen = [plain(s.name) for s in tested if s.frames["test"] == sum(s.frames.values())]
    if unseen:
        yield f"Other hospitals and devices, beyond the sources left out: {', '.join(unseen)}."
    else:
        yield "Other hospitals and devices: no source was left out of training whole."


def _data(data: Sequence[SourceDescription]) -> Iterator[str]:
    def counts(source: SourceDescription) -> Iterator[str]:
        yield source.name + ("" if source.patients_known else " †")
        for split in get_args(Split):
            frames = source.frames.get(split, 0)
            yield f"{frames:,} ({source.groups.get(split, 0):,})" if frames else ""
        for kind in get_args(LabelKind):
            yield ", ".join(f"{sort} {n:,}" for sort, n in source.labels.get(kind, {}).items())

    yield "## Data"
    yield "Frames, with groups in brackets. Model-labelled means set by a model, not a clinician."
    columns = ["Source", "Train", "Validation", "Test", "Expert labels", "Model-labelled"]
    yield table(columns, map(counts, data))
    if not all(source.patients_known for source in data):
        yield (
            "† Some frames have no patient id. Look-alike pictures share a split, but one patient "
            "may still be in two, which flatters the figures."
        )
    yield table(["Source", "Credit", "Licence"], ((s.name, s.credit, s.licence) for s in data))
    if any(credit_for(source.name) for source in data):
        yield (
            "The public sets are for research use. Weights trained on them are not cleared for "
            "commercial use."
        )


def _figure(key: str, estimate: Estimate) -> list[str]:
    figures = wording.value(key, estimate), wording.interval(estimate), wording.size(estimate)
    return [wording.MEASURES[key], *figures, str(estimate.groups)]


def _results(section: Section) -> Iterator[str]:
    def row(name: str, key: str, estimate: Estimate) -> list[str]:
        return [name, *_figure(key, estimate)]

    if section.overall is None:
        return
    shown = [key for key in section.overall.measures if key in _SHOWN]
    rows = [row(section.overall.name, key, section.overall.measures[key]) for key in shown]
    rows += [
        row(f"Labelled {name}", "sensitivity", measures["sensitivity"])
        for name, measures in section.overall.per_class.items()
    ]
    rows += [row(part.name, key, part.measures[key]) for part in section.parts for key in shown[:1]]
    yield f"### {wording.heading(section)}"
    yield section.note
    yield table(["Cases", *_FIGURE_COLUMNS], rows)
