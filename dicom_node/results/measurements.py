"""Findings as plain groups of coded values, one for each measurement group of the report."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from pydicom.sr.codedict import codes as standard
from pydicom.sr.coding import Code

from dicom_node.objects.attributes import COLON
from dicom_node.results import codes
from ml.findings import (
    NOTICE,
    CapsuleFindings,
    ColonoscopyFindings,
    Findings,
    Gap,
    KeyFrame,
    ScoreShares,
    Segment,
    SegmentScore,
    Stretch,
)

OVERALL_GROUP = "Bowel preparation"

Number = tuple[Code, float | None, Code]  # name, value and unit; None is left out of the report


@dataclass
class Group:
    name: str
    site: Code | None
    numbers: list[Number]
    answers: list[tuple[Code, Code]] = field(default_factory=list)
    texts: list[tuple[Code, str]] = field(default_factory=list)
    segment: Segment | None = None
    finding: Code | None = None


def procedure_code(findings: Findings) -> Code:
    if isinstance(findings, ColonoscopyFindings) and findings.sigmoidoscopy:
        return codes.SIGMOIDOSCOPY
    return codes.PROCEDURES[findings.procedure]


def finding_groups(findings: Findings, notice: str = NOTICE) -> Iterator[Group]:
    """The first is of the whole study."""
    yield _overall(findings, notice)
    yield from (_gap(gap, number) for number, gap in enumerate(findings.gaps, 1))
    if findings.segments:
        for segment in Segment:
            yield _segment(findings, segment, findings.segments[segment])
    if isinstance(findings, CapsuleFindings):
        yield from _clips_and_stretches(findings)


def key_frame_group(findings: Findings, key_frame: KeyFrame, number: int) -> Group:
    return Group(
        f"Key frame {number}",
        codes.SITES[key_frame.segment] if key_frame.segment else None,
        [
            (codes.FRAME_SCORE[findings.procedure], key_frame.score, codes.ZERO_TO_THREE),
            _percent(codes.VISIBILITY, key_frame.visibility),
            (codes.FRAME_TIME, key_frame.time_s, codes.SECONDS),
        ],
        answers=[(codes.LANDMARK, standard.SCT.Cecum)] if key_frame.is_cecum else [],
        finding=codes.CONTENT,
    )


def stretch_group(name: str, stretch: Stretch) -> Group:
    times = (codes.START, stretch.start_s, codes.SECONDS), (codes.END, stretch.end_s, codes.SECONDS)
    return Group(name, None, list(times))


def _overall(findings: Findings, notice: str) -> Group:
    total = codes.TOTAL_SCORE[findings.procedure], findings.total, codes.ZERO_TO_NINE
    score = codes.OVERALL_SCORE[findings.procedure], findings.score, codes.ZERO_TO_THREE
    group = Group(OVERALL_GROUP, COLON, [total, score])
    group.answers += [
        (codes.VERDICT, codes.VERDICTS[findings.verdict]),
        (codes.BORDERLINE, codes.YES_NO[findings.borderline]),
    ]
    if findings.gaps:
        group.answers.append((codes.PART_MISSING, codes.YES_NO[True]))
    if isinstance(findings, ColonoscopyFindings):
        group.numbers += [
            (codes.WITHDRAWAL_TIME, findings.withdrawal_s, codes.SECONDS),
            (codes.INSPECTION_TIME, findings.inspection_s, codes.SECONDS),
        ]
        group.answers.append((codes.CECUM, codes.LANDMARK_SOURCES[findings.cecum]))
    else:
        group.site = COLON if findings.colon_located else None
        group.numbers += [
            _percent(codes.VISIBILITY, findings.visibility),
            *_shares(findings.band_shares),
        ]
        group.answers += [
            (codes.COLON_LOCATED, codes.YES_NO[findings.colon_located]),
            (codes.METHOD, codes.METHODS[findings.method]),
        ]
        if findings.colon:
            group.numbers += [
                (codes.COLON_START, findings.colon.start_s, codes.SECONDS),
                (codes.COLON_END, findings.colon.end_s, codes.SECONDS),
            ]
        if findings.grade:
            group.answers.append((codes.GRADE, codes.GRADES[findings.grade]))
    group.numbers += [
        (codes.DURATION, findings.duration_s, codes.SECONDS),
        (codes.FRAMES_ANALYSED, findings.frames_analysed, codes.FRAMES),
        (codes.FRAMES_USABLE, findings.frames_usable, codes.FRAMES),
    ]
    group.texts += [(codes.REASON, reason) for reason in findings.reasons]
    group.texts.append((standard.DCM.Comment, notice))
    return group


def _gap(gap: Gap, number: int) -> Group:
    return Group(
        f"Missing part {number}",
        None,
        [
            (codes.START, gap.start_s, codes.SECONDS),
            (codes.MISSING_LENGTH, gap.length_s, codes.SECONDS),
        ],
        texts=[(codes.REASON, gap.cause)],
    )


def _segment(findings: Findings, segment: Segment, scored: SegmentScore) -> Group:
    lowest, highest = scored.range or (None, None)
    group = Group(
        codes.SITES[segment].meaning,
        codes.SITES[segment],
        [
            (codes.SEGMENT_SCORE[findings.procedure], scored.score, codes.ZERO_TO_THREE),
            (codes.LOWEST_SCORE, lowest, codes.ZERO_TO_THREE),
            (codes.HIGHEST_SCORE, highest, codes.ZERO_TO_THREE),
            (codes.START, scored.start_s, codes.SECONDS),
            (codes.END, scored.end_s, codes.SECONDS),
            (codes.FRAMES_USABLE, scored.usable_frames, codes.FRAMES),
            (codes.VIEWS_COUNTED, scored.views or None, codes.VIEWS),
            *_shares(scored.shares),
        ],
        answers=[(codes.BORDERLINE, codes.YES_NO[scored.borderline])],
        texts=[(codes.REASON, scored.rule)],
        segment=segment,
    )
    if isinstance(findings, ColonoscopyFindings) and (landmark := findings.landmarks.get(segment)):
        group.numbers += [
            (codes.EARLIEST_START, landmark.earliest_s, codes.SECONDS),
            (codes.LATEST_START, landmark.latest_s, codes.SECONDS),
        ]
        group.answers.append((codes.START_SOURCE, codes.LANDMARK_SOURCES[landmark.source]))
    return group


def _clips_and_stretches(findings: CapsuleFindings) -> Iterator[Group]:
    for number, score in enumerate(findings.clips, 1):
        yield Group(
            f"Clip {number}",
            None,
            [(codes.CLIP_SCORE, score, codes.ZERO_TO_THREE)],
            texts=[(codes.REASON, "No frame is usable.")] if score is None else [],
        )
    for number, stretch in enumerate(findings.stuck, 1):
        yield stretch_group(f"Stuck in a poor view {number}", stretch)


def _shares(shares: ScoreShares | None) -> list[Number]:
    return list(map(_percent, codes.SHARES, shares or ()))


def _percent(name: Code, share: float | None) -> Number:
    return name, None if share is None else 100 * share, codes.PERCENT
