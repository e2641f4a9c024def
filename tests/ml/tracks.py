"""Made-up per-frame outputs, for testing the rules without a network."""

from dataclasses import replace

import numpy as np

from ml.bundles.manifest import ColonoscopyRules
from ml.findings import BundleIdentity
from ml.track import Track

BUNDLE = BundleIdentity(name="test", version="1", architecture="fast", digest="0" * 64)
CECUM_ROW, OTHER_ROW = [0.7] + [0.06] * 5, [0.02] + [0.196] * 5
RULES = ColonoscopyRules(emissions=[CECUM_ROW] + [OTHER_ROW] * 5)
SITES = {"outside": [1, 0, 0], "black": [1, 0, 0], "upper": [0, 1, 0]}
REGIONS = {
    "cecum": [0.99] + [0.002] * 5,
    "rectum": [0] * 5 + [1],
    "like cecum": [0.92] + [0.016] * 5,
}
UNUSABLE = ("blur", "outside", "black", "grey")
PLACE_FRAMES = 10
CUT, TRACKED, STILL = [0, 0, 0, 0, 0, 0], [0, 0, 0, 1, 1, 0], [0, 0, 0, 1, 1, 1]


def _track(per_second, usable, visibility, bbps, site, region):
    count = len(usable)
    return Track(
        time_s=np.arange(count) / per_second,
        span_s=np.full(count, 1 / per_second, np.float32),
        recording=np.zeros(count, np.int32),
        frame_number=np.arange(1, count + 1, dtype=np.int32),
        usable=np.array(usable),
        visibility=np.array(visibility, np.float32),
        bbps=np.array(bbps, np.float32),
        site=np.array(site, np.float32),
        region=np.array(region, np.float32),
    )


def colonoscopy(*scenes):
    """Each scene is (what, seconds), with a new place every 2 s, or (what, seconds, how).

    What: a BBPS, the probability of a 1 as against a 2, "cecum", "like cecum", "rectum",
    "therapy", "blur", "grey", "black", "outside" or "upper".
    How: "held" or "frozen" is one place, and "same" goes on with the place before.
    """
    shown, motion = [], []
    for what, seconds, *how in scenes:
        for n in range(round(seconds * 5)):
            shown.append(what)
            is_cut = n % PLACE_FRAMES == 0 if not how else n == 0 and how != ["same"]
            motion.append(CUT if is_cut else STILL if how == ["frozen"] else TRACKED)
    track = _track(
        5,
        usable=[what not in UNUSABLE for what in shown],
        visibility=[0.1 if what == 0 else 0.7 if what == 1 else 1 for what in shown],
        bbps=list(map(_probabilities, shown)),
        site=[SITES.get(what, [0, 0, 1]) for what in shown],
        region=[REGIONS.get(what, [0] + [0.2] * 5) for what in shown],
    )
    return replace(
        track,
        bowel=np.float32([what not in ("outside", "black", "grey") for what in shown]),
        therapy=np.float32([what == "therapy" for what in shown]),
        motion=np.float32(motion),
    )


def _probabilities(what):
    if isinstance(what, float):
        return [0, what, 1 - what, 0]
    return np.eye(4)[what if isinstance(what, int) else 3]


def capsule(*scenes):
    """Each scene is (visibility, seconds); None is an unusable frame."""
    shown = [what for what, seconds in scenes for _ in range(round(seconds * 4))]
    none = np.zeros((len(shown), 0))
    usable = [what is not None for what in shown]
    return _track(4, usable, [1 if what is None else what for what in shown], none, none, none)
