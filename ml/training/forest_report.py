"""Compare the paper's classifiers for every rater."""

from collections.abc import Sequence
from statistics import fmean

from tqdm import tqdm

from ml.bundles.manifest import CapsuleRules
from ml.datasets.ratings import Rated
from ml.training.amendment import Amendment
from ml.training.forest import RatedClip, compare, fit_forest

Table = list[list[str]]  # the heading first


def comparison(clips: Sequence[RatedClip]) -> Table:
    raters = sorted({name for clip in clips for name in clip.rated.scores})
    # One rater is the consensus.
    targets = [*raters, None] if len(raters) > 1 else [None]
    *each, agreed = (
        compare(clips, r) for r in tqdm(targets, "Comparing", leave=False, disable=None)
    )
    table = [["method", *([*raters, "raters' mean"] if each else []), "consensus"]]
    for method in agreed:
        kappas = [column[method] for column in each]
        if each:
            known = [value for value in kappas if value is not None]
            kappas.append(fmean(known) if known else None)
        kappas.append(agreed[method])
        table.append([method, *("-" if value is None else f"{value:.3f}" for value in kappas)])
    return table


def describe_clips(clips: Sequence[RatedClip]) -> str:
    patients = len({clip.rated.group for clip in clips})
    kinds = " and ".join(sorted({clip.rated.kind for clip in clips}))
    return (
        f"Cohen's kappa on patients left out of the fit: {len(clips)} clips of {patients} "
        f"patients, with {kinds} scores."
    )


def forest_amendment(
    clips: Sequence[RatedClip], rater: str | None, rated: Sequence[Rated]
) -> Amendment:
    rules = CapsuleRules(forest=fit_forest(clips, rater))
    text = (
        "This copy scores capsule clips with a random forest, in place of the CC-Clear thresholds. "
        f"It was fitted to the scores of {rater or 'the consensus'}. {describe_clips(clips)}"
    )
    return Amendment(
        "forest", {"capsule": rules}, "CC-Clear forest", text, comparison(clips), rated
    )
