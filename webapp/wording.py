"""Findings in words, for the terminal and the portal."""

from ml.findings import NOTICE, CapsuleFindings, Findings, SegmentScore


def person(dicom_name: str) -> str:
    """`Family^Given^Middle` becomes `Family, Given Middle`, in the first script that is given."""
    spelling = next((group for group in dicom_name.split("=") if group.strip("^ ")), "")
    family, *others = (part.strip() for part in spelling.split("^"))
    return ", ".join(filter(None, [family, " ".join(filter(None, others))]))


def clock(seconds: float) -> str:
    minutes, second = divmod(int(seconds), 60)
    hour, minute = divmod(minutes, 60)
    return f"{hour}:{minute:02}:{second:02}" if hour else f"{minute}:{second:02}"


def as_text(findings: Findings) -> str:
    borderline = " (borderline)" if findings.borderline else ""
    lines = [f"{findings.procedure.capitalize()}: {findings.verdict}{borderline}"]
    lines += [f"  {reason}" for reason in findings.reasons]
    facts = {
        f"{name.capitalize()} colon": _segment(segment)
        for name, segment in (findings.segments or {}).items()
    }
    if findings.total is not None:
        facts["Total"] = f"{findings.total} of 9"
    if not isinstance(findings, CapsuleFindings):
        facts["Cecum"] = findings.cecum
    elif findings.visibility is not None:
        facts["CC-Clear"] = f"{findings.score} of 3"
        facts["Visibility"] = f"{findings.visibility:.0%}"
        facts["10-minute clips"] = " ".join("-" if c is None else str(c) for c in findings.clips)
    facts["Frames"] = f"{findings.frames_analysed} analysed, {findings.frames_usable} usable"
    facts["Bundle"] = f"{findings.bundle.name} {findings.bundle.version}"
    return "\n".join([*lines, "", *(f"{k:<18}{v}" for k, v in facts.items()), "", NOTICE])


def _segment(segment: SegmentScore) -> str:
    parts = ["no score" if segment.score is None else str(segment.score)]
    if segment.range and segment.range[0] != segment.range[1]:
        parts.append("(range {} to {})".format(*segment.range))
    if segment.start_s is not None and segment.end_s is not None:
        parts.append(f" {clock(segment.start_s)} to {clock(segment.end_s)}")
    return " ".join(parts)
