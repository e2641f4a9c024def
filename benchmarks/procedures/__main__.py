"""python -m benchmarks.procedures [--split validation] [--rounds 10] [--videos 13]

Choose every threshold on the validation split, and run the test split once.
"""

import argparse
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from statsmodels.stats.proportion import proportion_confint

from benchmarks.procedures.capsule import GIVEN, judge_capsules
from benchmarks.procedures.footage import Splicer, write_video
from benchmarks.procedures.material import Stills, read_stills
from benchmarks.procedures.reviewer import Review, review
from benchmarks.procedures.scripts import KINDS, Group, Script
from ml.bundles.bundle import Bundle, load_bundle
from ml.findings import ColonoscopyFindings, Procedure, Verdict
from ml.pipeline.analysis import analyse
from ml.runtime.model import Model, load_model
from ml.scoring.tracks import score_track
from ml.video.recording import video_file

COLONOSCOPY = Procedure.COLONOSCOPY
RIGHT = {"clean": Verdict.ADEQUATE, "dirty": Verdict.INADEQUATE}


@dataclass(frozen=True)
class Case:
    kind: str
    group: Group
    script: Script
    automatic: ColonoscopyFindings
    review: Review | None  # of a whole procedure


def run_cases(stills: Stills, splicer: Splicer, bundle: Bundle, rounds: int) -> Iterator[Case]:
    for number, (kind, (group, share, act)) in enumerate(KINDS.items()):
        for repeat in range(share * rounds):
            act(script := Script(stills, seed=10_000 * number + repeat))
            track = splicer.track(script.frames)
            found = score_track(track, COLONOSCOPY, bundle)
            assert isinstance(found, ColonoscopyFindings)
            reviewed = review(script, found, track, bundle) if script.is_complete else None
            yield Case(kind, group, script, found, reviewed)


def share(flags: Iterable[bool]) -> str:
    counted = list(flags)
    if not counted:
        return "no such case"
    found, cases = sum(counted), len(counted)
    low, high = proportion_confint(found, cases, method="wilson")
    return f"{found} of {cases}, {found / cases:.0%} ({low:.0%} to {high:.0%})"


def tally(verdicts: Iterable[Verdict] | Counter[Verdict]) -> str:
    counts = Counter(verdicts)
    return " / ".join(str(counts[verdict]) for verdict in Verdict) if counts else ""


def print_table(heading: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    for row in [heading, ["---"] * len(heading), *rows]:
        print(f"| {' | '.join(row)} |")
    print(flush=True)


def print_kinds(cases: list[Case]) -> None:
    def row(kind: str) -> list[str]:
        own = [case for case in cases if case.kind == kind]
        reviews = [case.review for case in own if case.review]
        return [
            kind,
            tally(case.automatic.verdict for case in own),
            tally(each.confirmed for each in reviews),
            tally(each.answered for each in reviews),
        ]

    print(f"Each cell counts {' / '.join(Verdict)}.\n")
    print_table(["script", "no help", "cecum confirmed", "five answers"], map(row, KINDS))


def print_targets(cases: list[Case]) -> None:
    whole = [(case, case.review, RIGHT[case.group]) for case in cases if case.review]

    def ever(case: Case, verdict: Verdict) -> bool:
        return verdict in (case.automatic.verdict, case.review and case.review.confirmed)

    rows = {
        "Dirty, incomplete, frozen or not bowel, and called `adequate`": (
            ever(case, Verdict.ADEQUATE) for case in cases if case.group != "clean"
        ),
        "Clean, and called `inadequate`": (
            ever(case, Verdict.INADEQUATE) for case in cases if case.group == "clean"
        ),
        "Cecum recognised where there is none": (
            case.automatic.cecum != "unknown" for case in cases if case.group == "no cecum"
        ),
        "The true cecum recognised, or among the three candidates": (
            seen.cecum_offered for _, seen, _ in whole
        ),
        "Decided and right once the cecum is confirmed": (
            seen.confirmed is right for _, seen, right in whole
        ),
        "Decided and right with no help": (
            case.automatic.verdict is right for case, _, right in whole
        ),
        "Undecided, and rightly settled by five answers or fewer": (
            seen.answered is right
            for _, seen, right in whole
            if seen.confirmed is Verdict.INDETERMINATE
        ),
    }
    print_table(["measure", "found"], ([name, share(flags)] for name, flags in rows.items()))


def print_videos(cases: list[Case], splicer: Splicer, model: Model, count: int) -> None:
    """The first script of each kind, encoded and analysed with its cecum given, if it has one."""

    def row(kind: str) -> list[str]:
        script = next(case.script for case in cases if case.kind == kind)
        cecum_s = tuple(script.starts_s[:1])
        spliced = score_track(splicer.track(script.frames), COLONOSCOPY, model.bundle, cecum_s)
        with TemporaryDirectory() as folder:
            write_video(script.frames, video := Path(folder, "procedure.mp4"))
            found = analyse([video_file(video)], model, COLONOSCOPY, cecum_s, evidence=False)
        return [kind, f"{script.now_s:.0f}", spliced.verdict, found.findings.verdict]

    print_table(["script", "seconds", "spliced", "as video"], map(row, list(KINDS)[:count]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--split", default="test", choices=["validation", "test"])
    parser.add_argument("--rounds", type=int, default=10, help="of 24 colonoscopies each")
    parser.add_argument("--videos", type=int, default=len(KINDS), help="to send through real video")
    parser.add_argument("--bundle", type=Path)
    options = parser.parse_args()

    stills, model = read_stills(options.split), load_model(load_bundle(options.bundle))
    print("Frames:", ", ".join(f"{len(paths)} {kind}" for kind, paths in stills.items()), "\n")
    splicer = Splicer(model)
    cases = list(run_cases(stills, splicer, model.bundle, options.rounds))
    print_targets(cases)
    print_kinds(cases)
    capsules = judge_capsules(stills, model)
    rows = ([kind, *(tally(found[given]) for given in GIVEN)] for kind, found in capsules.items())
    print_table(["capsule study, given:", *GIVEN], rows)
    if options.videos:
        print_videos(cases, splicer, model, options.videos)


if __name__ == "__main__":
    main()
