"""What a study lacks, by the numbers and the times of the objects that it has. No Django here."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from clearlumen.wording import clock
from dicom_node.objects.header import Header
from dicom_node.objects.image_series import Hole, Numbering, Stills
from dicom_node.objects.joining import is_joined
from ml.findings import Gap
from ml.track import Track

# A capsule at its slowest takes a frame every few seconds, and its radio link drops a few.
SHORTEST_SILENCE_S = 60
SHORTEST_PAUSE_BETWEEN_RECORDINGS_S = 3
STEPS_IN_A_HOLE = 5
MOST_HOLES_LISTED = 5
ROUND_NUMBER = 10  # numbers that are all multiples of it count in tens


@dataclass(frozen=True)
class RecordingPart:
    """A recording that belongs to the examination, or may."""

    header: Header
    track: Track | None  # on the study's time line; None if it is not scored
    fault: Gap | None = None


def names(headers: Sequence[Header]) -> list[str]:
    """For messages, so they hold nothing of the patient. The headers are in recording order."""
    numbers = [(header.series_number, header.instance_number) for header in headers]
    if len(set(numbers)) < len(numbers) or any(instance is None for _, instance in numbers):
        return [f"Recording {n} of {len(headers)}" for n in range(1, len(headers) + 1)]
    has_series = len({series for series, _ in numbers}) > 1
    return [
        f"Recording {instance}{f' of series {series}' if has_series and series is not None else ''}"
        for series, instance in numbers
    ]


def colonoscopy_gaps(
    parts: Sequence[RecordingPart], others: Collection[Numbering], explained: Collection[int]
) -> list[Gap]:
    """The parts are in recording order. `others` are the study's objects that are no parts."""
    is_ordered = _order_is_sure([part.header for part in parts])

    def start_s(position: int) -> float | None:
        ends_s = [part.track.duration_s for part in parts[:position] if part.track]
        return max(ends_s, default=0) if is_ordered else None

    gaps = [
        part.fault.model_copy(update={"start_s": start_s(position)})
        for position, part in enumerate(parts)
        if part.fault
    ]
    for cause, before, after in _missing_instances(parts, others, explained):
        is_enclosed = after == before + 1  # no other series lies between the two
        gaps.append(Gap(cause=cause, start_s=start_s(after) if is_enclosed else None))
    return gaps


def capsule_gaps(
    parts: Sequence[RecordingPart],
    stills: Stills,
    others: Collection[Numbering],
    explained: Collection[int],
) -> list[Gap]:
    """Cameras run side by side, so what one of them lost has no one place on the time line."""
    gaps = [part.fault for part in parts if part.fault]
    gaps += [Gap(cause=cause) for cause, *_ in _missing_instances(parts, others, explained)]
    if stills.untimed:
        gaps.append(Gap(cause=untimed_images(stills)))
    scored = [part for part in parts if part.track]
    tracks = [part.track for part in scored if part.track]
    is_timed = all(part.header.acquired_at for part in scored)
    if not is_timed or _overlap(tracks):  # in one timed sequence, the times tell all
        gaps += _missing_series(parts, others)
    silences = _silences(tracks)
    return gaps + _few(silences, "Nothing was recorded") + _lost_images(stills, scored, silences)


def untimed_images(stills: Stills) -> str:
    return f"{stills.untimed:,} capsule images do not each say when they were taken."


def _order_is_sure(headers: Sequence[Header]) -> bool:
    """Times or the numbers of one series give it, and the two do not disagree."""
    times = [header.acquired_at for header in headers]
    by_series = defaultdict(list)
    for header in headers:
        by_series[header.series_uid].append(header.instance_number or 0)
    steps = [later - each for numbers in by_series.values() for each, later in pairwise(numbers)]
    if all(times) and len(set(times)) == len(times):
        return all(step >= 0 for step in steps)
    return len(by_series) == 1 and all(step > 0 for step in steps)


def _missing_instances(
    parts: Sequence[RecordingPart], others: Collection[Numbering], explained: Collection[int]
) -> Iterator[tuple[str, int, int]]:
    """Each with the positions of the parts on either side of it, or -1 where there is none."""
    by_series: dict[str, dict[int, int]] = defaultdict(dict)
    for position, part in enumerate(parts):
        if part.header.instance_number is not None and not is_joined(part.header):
            by_series[part.header.series_uid][part.header.instance_number] = position
    everything = {*others, *(Numbering.of(part.header) for part in parts)}
    for series_uid, positions in by_series.items():
        series = parts[min(positions.values())].header.series_number
        where = f" of series {series}" if len(by_series) > 1 and series is not None else ""
        taken = {*explained, *_numbers_of_one_count(series_uid, everything)}
        starts_late = len(positions) > 1 and 1 < min(positions) < ROUND_NUMBER
        for low, high, absent in _absent({*positions, *[0] * starts_late}, taken):
            cause = (
                f"{_listed('Recording', absent)}{where} {_is(absent)} missing, by the numbering."
            )
            yield cause, positions.get(low, -1), positions[high]


def _numbers_of_one_count(series_uid: str, objects: Iterable[Numbering]) -> set[int]:
    """Some devices count through all series. One that repeats a number of ours counts apart."""
    by_series = defaultdict(set)
    for each in objects:
        if each.instance_number is not None:
            by_series[each.series_uid].add(each.instance_number)
    own = by_series[series_uid]
    return own.union(*(numbers for numbers in by_series.values() if numbers.isdisjoint(own)))


def _missing_series(parts: Sequence[RecordingPart], others: Iterable[Numbering]) -> list[Gap]:
    numbers = {part.header.series_number for part in parts}
    taken = {each.series_number for each in others if each.series_number is not None}
    return [
        Gap(cause=f"{_listed('Series', absent)} {_is(absent)} missing, by the numbering.")
        for low, high, absent in _absent({each for each in numbers if each is not None}, taken)
        if absent.count < ROUND_NUMBER - 1  # 1 and 101 are two ranges of numbers
    ]


@dataclass(frozen=True)
class _Absent:
    first: int
    last: int
    count: int


def _absent(numbers: set[int], taken: set[int]) -> Iterator[tuple[int, int, _Absent]]:
    """Between each two neighbours. They may lie billions apart, so nothing is listed."""
    step = int(np.gcd.reduce(list(numbers))) if numbers else 1
    step = step if step and step % ROUND_NUMBER == 0 else 1
    for low, high in pairwise(sorted(numbers)):
        between = range(low + step, high, step)
        if count := len(between) - sum(number in between for number in taken):
            first, last = (
                next(number for number in order if number not in taken)
                for order in (between, between[::-1])
            )
            yield low, high, _Absent(first, last, count)


def _listed(noun: str, absent: _Absent) -> str:
    if absent.count == 1:
        return f"{noun} {absent.first}"
    plural = f"{noun.removesuffix('s')}s"
    if absent.count == 2:
        return f"{plural} {absent.first} and {absent.last}"
    return f"{absent.count:,} {plural.lower()} from {absent.first} to {absent.last}"


def _is(absent: _Absent) -> str:
    return "is" if absent.count == 1 else "are"


def _overlap(tracks: Sequence[Track]) -> bool:
    spans = sorted((track.time_s[0], track.time_s[-1]) for track in tracks)
    return any(
        end_s - start_s > SHORTEST_PAUSE_BETWEEN_RECORDINGS_S
        for (_, end_s), (start_s, _) in pairwise(spans)
    )


def _silences(tracks: Sequence[Track]) -> list[Gap]:
    """Stretches in which no camera has a frame."""
    time_s = np.sort(np.concatenate([track.time_s for track in tracks]))
    if not len(steps_s := np.diff(time_s)):
        return []
    usual_s = np.median(np.concatenate([np.diff(track.time_s) for track in tracks] + [[0]]))
    starts_a_recording = np.isin(time_s[1:], [track.time_s[0] for track in tracks])
    shortest_s = np.where(
        starts_a_recording, SHORTEST_PAUSE_BETWEEN_RECORDINGS_S, SHORTEST_SILENCE_S
    )
    return [
        Gap(
            cause=f"Nothing was recorded from {clock(time_s[n])} to {clock(time_s[n + 1])}.",
            start_s=time_s[n] + usual_s,
            length_s=steps_s[n] - usual_s,
        )
        for n in np.flatnonzero(steps_s > np.maximum(shortest_s, STEPS_IN_A_HOLE * usual_s))
    ]


def _lost_images(
    stills: Stills, scored: Sequence[RecordingPart], silences: Sequence[Gap]
) -> list[Gap]:
    began = min(filter(None, (part.header.acquired_at for part in scored)), default=None)
    end_s = max(part.track.duration_s for part in scored if part.track)

    def as_gap(hole: Hole) -> Gap:
        at_s = (hole.after - began).total_seconds() if began else -1
        is_placed = 0 <= at_s <= end_s
        amount = "1 capsule image is" if hole.images == 1 else f"{hole.images:,} capsule images are"
        where = f" after {clock(at_s)}" if is_placed else ""
        return Gap(
            cause=f"{amount} missing{where}, by the numbering.",
            start_s=at_s if is_placed else None,
            length_s=hole.length_s,
        )

    starts_s = np.array([silence.start_s for silence in silences], float)
    unsaid = [
        gap
        for gap in map(as_gap, stills.holes)
        if gap.start_s is None
        or not (np.abs(starts_s - gap.start_s) < (gap.length_s or 0) / 2).any()
    ]
    return _few(unsaid, "Capsule images are missing")


def _few(gaps: list[Gap], what: str) -> list[Gap]:
    """The longest, and one for all the others."""
    if len(gaps) <= MOST_HOLES_LISTED:
        return gaps
    ranked = sorted(gaps, key=lambda gap: -(gap.length_s or 0))
    listed, rest = ranked[: MOST_HOLES_LISTED - 1], ranked[MOST_HOLES_LISTED - 1 :]
    length_s = sum(gap.length_s or 0 for gap in rest)
    cause = f"{what} in {len(rest):,} more places, for {clock(length_s)} in all."
    return [*sorted(listed, key=lambda gap: gap.start_s or 0), Gap(cause=cause, length_s=length_s)]
