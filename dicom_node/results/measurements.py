"""Findings as plain groups of coded values, one for each measurement group of the report."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from pydicom.sr.codedict import codes as standard
from pydicom.sr.coding import Code

from dicom_node.attributes import COLON
from dicom_node.results import codes
from ml.findings import (
    NOTICE,
    CapsuleFindings,
    ColonoscopyFindings,
    Findings,
    KeyFrame,
    ScoreShares,
    Segment,
    SegmentScore,
)

Number = tuple[Code, float | None, Code]  # name, value and unit; None is left out of the report


@dataclass
class Group:
    name: str
    site: Code | None
    numbers: list[Number]
    answers: list[tuple[Code, Code]] = field(default_factory=list)
    texts: list[tuple[Code, str]] = field(default_factory=list)
    segment: Segment | None = None


def finding_groups(findings: Findings, notice: str = NOTICE) -> Iterator[Group]:
    """The first is of the whole study."""
    yield _overall(findings, notice)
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
    )


def _overall(findings: Findings, notice: str) -> Group:
    total = codes.TOTAL_SCORE[findings.procedure], findings.total, codes.ZERO_TO_NINE
    group = Group("Bowel preparation", COLON, [total])
    group.answers += [
        (codes.VERDICT, codes.VERDICTS[findings.verdict]),
        (codes.BORDERLINE, codes.YES_NO[findings.borderline]),
    ]
    if isinstance(findings, ColonoscopyFindings):
        group.numbers.append((codes.WITHDRAWAL_TIME, findings.withdrawal_s, codes.SECONDS))
        group.answers.append((codes.CECUM, codes.LANDMARK_SOURCES[findings.cecum]))
    else:
        group.site = COLON if findings.colon_located else None
        group.numbers += [
            (codes.OVERALL_SCORE, findings.score, codes.ZERO_TO_THREE),
            _percent(codes.VISIBILITY, findings.visibility),
            *_shares(findings.band_shares),
        ]
        group.answers += [
            (codes.COLON_LOCATED, codes.YES_NO[findings.colon_located]),
            (codes.METHOD, codes.METHODS[findings.method]),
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
        yield Group(
            f"Stuck in a poor view {number}",
            None,
            [
                (codes.START, stretch.start_s, codes.SECONDS),
                (codes.END, stretch.end_s, codes.SECONDS),
            ],
        )


def _shares(shares: ScoreShares | None) -> list[Number]:
    return list(map(_percent, codes.SHARES, shares or ()))


def _percent(name: Code, share: float | None) -> Number:
    return name, None if share is None else 100 * share, codes.PERCENT
