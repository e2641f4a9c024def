"""Findings in words, for the terminal, the portal and the PACS."""

from collections.abc import Iterator, Sequence

from ml.findings import (
    NOTICE,
    CapsuleFindings,
    ColonoscopyFindings,
    Findings,
    Gap,
    Procedure,
    Segment,
    SegmentScore,
    Stretch,
)

Fact = tuple[str, str]  # a label, and its value in words

SCALES = {Procedure.COLONOSCOPY: "BBPS", Procedure.CAPSULE: "CC-Clear"}
PROCEDURES = {Procedure.COLONOSCOPY: "Colonoscopy", Procedure.CAPSULE: "Colon capsule endoscopy"}
CECUM = {"recognised": "Recognised", "given": "Confirmed", "unknown": "Not confirmed"}


def name_parts(dicom_name: str) -> list[str]:
    """Family, given, middle, prefix and suffix, as far as given, in the first script that is."""
    spelling = next((group for group in dicom_name.split("=") if group.strip("^ ")), "")
    return [part.strip() for part in spelling.split("^")]


def person(dicom_name: str) -> str:
    """`Family^Given^Middle` becomes `Family, Given Middle`."""
    family, *others = name_parts(dicom_name)
    return ", ".join(filter(None, [family, " ".join(filter(None, others))]))


def clock(seconds: float) -> str:
    minutes, second = divmod(int(seconds), 60)
    hour, minute = divmod(minutes, 60)
    return f"{hour}:{minute:02}:{second:02}" if hour else f"{minute}:{second:02}"


def precise_clock(seconds: float) -> str:
    whole, tenth = divmod(round(seconds * 10), 10)
    return f"{clock(whole)}.{tenth}"


def span(part: Stretch | SegmentScore) -> str:
    """Empty for a segment that has no place in the recording."""
    if part.start_s is None or part.end_s is None:
        return ""
    return f"{clock(part.start_s)} to {clock(part.end_s)}"


def out_of(score: int | None, highest: int = 3) -> str:
    return "None" if score is None else f"{score} of {highest}"


def is_sigmoidoscopy(findings: Findings) -> bool:
    return isinstance(findings, ColonoscopyFindings) and findings.sigmoidoscopy


def named_segments(findings: Findings) -> dict[Segment, SegmentScore]:
    """Those worth a line. Without a cecum no segment can be named, and there is one score."""
    segments = findings.segments or {}
    if is_sigmoidoscopy(findings):
        return {Segment.LEFT: segments[Segment.LEFT]}
    is_named = any(each.score is not None or span(each) for each in segments.values())
    return segments if is_named else {}


def procedure_in_words(findings: Findings) -> str:
    return "Sigmoidoscopy" if is_sigmoidoscopy(findings) else PROCEDURES[findings.procedure]


def figures(findings: Findings) -> list[Fact]:
    if isinstance(findings, CapsuleFindings):
        return [_main_score(findings), *_capsule_figures(findings)]
    found = [_main_score(findings)]
    if not findings.sigmoidoscopy:
        withdrawal = "Unknown" if findings.withdrawal_s is None else clock(findings.withdrawal_s)
        found.append(("Withdrawal", withdrawal))
    if findings.inspection_s is not None:
        found.append(("Inspection", clock(findings.inspection_s)))
    return found if findings.sigmoidoscopy else [*found, ("Cecum", CECUM[findings.cecum])]


def _main_score(findings: Findings) -> Fact:
    scale, segments = SCALES[findings.procedure], named_segments(findings)
    if is_sigmoidoscopy(findings):
        return f"{scale}, left colon", out_of(segments[Segment.LEFT].score)
    if segments:
        return f"{scale} total", out_of(findings.total, 9)
    is_capsule = findings.procedure is Procedure.CAPSULE
    return scale if is_capsule else f"{scale}, all that was seen", out_of(findings.score)


def _capsule_figures(findings: CapsuleFindings) -> list[Fact]:
    if findings.segments:
        return [("Grade", (findings.grade or "none").capitalize())]
    visible = "Unknown" if findings.visibility is None else f"{findings.visibility:.0%}"
    colon = span(findings.colon) if findings.colon else "Not located"
    return [("Mucosa visible", visible), ("Colon", colon)]


def result_in_words(findings: Findings) -> str:
    """As in `inadequate, BBPS 1 + 2 + 3 = 6`."""
    segments = named_segments(findings).values()
    scores = " + ".join(score_in_words(each.score) for each in segments or [findings])
    if is_sigmoidoscopy(findings):
        scores += " in the left colon (sigmoidoscopy)"
    elif findings.total is not None:
        scores += f" = {findings.total}"
    elif not segments and findings.procedure is Procedure.COLONOSCOPY:
        scores += " for all that was seen"
    return f"{findings.verdict}, {SCALES[findings.procedure]} {scores}"


def score_in_words(score: int | None) -> str:
    return "none" if score is None else str(score)


def gap_in_words(gap: Gap) -> str:
    start = "" if gap.start_s is None else f" from {clock(gap.start_s)}"
    if gap.length_s is None:
        return f"{gap.cause} An unknown length is missing{start}."
    length = f"{gap.length_s:.1f} s" if gap.length_s < 60 else clock(gap.length_s)
    return f"{gap.cause} A length of {length} is missing{start}."


def gaps_in_words(gaps: Sequence[Gap], most: int) -> list[str]:
    """For a page or picture that has no room for all."""
    rest = [f"The structured report lists {len(gaps) - most} more."] if gaps[most:] else []
    return [*map(gap_in_words, gaps[:most]), *rest]


def as_text(findings: Findings) -> str:
    borderline = " (borderline)" if findings.borderline else ""
    procedure = "Sigmoidoscopy" if is_sigmoidoscopy(findings) else findings.procedure.capitalize()
    lines = [f"{procedure}: {findings.verdict}{borderline}"]
    lines += [f"  {reason}" for reason in findings.reasons]
    facts = [("Missing", gap_in_words(gap)) for gap in findings.gaps]
    facts += [
        (f"{name.capitalize()} colon", f"{score_with_range(segment)}  {span(segment)}".rstrip())
        for name, segment in named_segments(findings).items()
    ]
    if findings.total is not None:
        facts.append(("Total", out_of(findings.total, 9)))
    facts += _capsule(findings) if isinstance(findings, CapsuleFindings) else _colonoscopy(findings)
    facts += [
        ("Frames", f"{findings.frames_analysed} analysed, {findings.frames_usable} usable"),
        ("Bundle", f"{findings.bundle.name} {findings.bundle.version}"),
    ]
    return "\n".join([*lines, "", *(f"{name:<18}{text}" for name, text in facts), "", NOTICE])


def _colonoscopy(findings: ColonoscopyFindings) -> Iterator[Fact]:
    if findings.score is not None and not named_segments(findings):
        yield "All that was seen", out_of(findings.score)
    if not findings.sigmoidoscopy:
        yield "Cecum", findings.cecum
    if candidates := ", ".join(map(precise_clock, findings.cecum_candidates_s)):
        yield "Cecum candidates", f"{candidates} (give the right one as --landmarks)"
    if findings.withdrawal_s is not None:
        yield "Withdrawal time", clock(findings.withdrawal_s)
    if findings.inspection_s is not None:
        yield "Inspection time", clock(findings.inspection_s)


def _capsule(findings: CapsuleFindings) -> Iterator[Fact]:
    if findings.colon:
        yield "Colon", span(findings.colon)
    if findings.visibility is not None:
        yield "CC-Clear", out_of(findings.score)
        yield "Visibility", f"{findings.visibility:.0%}"
    if findings.clips:
        yield "10-minute clips", " ".join("-" if c is None else str(c) for c in findings.clips)


def score_with_range(segment: SegmentScore) -> str:
    parts = ["no score" if segment.score is None else str(segment.score)]
    if segment.range and segment.range[0] != segment.range[1]:
        parts.append("(range {} to {})".format(*segment.range))
    return " ".join(parts)
