"""Made-up per-frame outputs, for testing the rules without a network."""

import numpy as np

from ml.findings import BundleIdentity
from ml.runtime.manifest import ColonoscopyRules
from ml.track import Track

BUNDLE = BundleIdentity(name="test", version="1", architecture="fast", digest="0" * 64)
CECUM_ROW, OTHER_ROW = [0.7] + [0.06] * 5, [0.02] + [0.196] * 5
RULES = ColonoscopyRules(emissions=[CECUM_ROW] + [OTHER_ROW] * 5)
SITES = {"outside": [1, 0, 0], "upper": [0, 1, 0]}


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
    """Each scene is (what, seconds): a BBPS, "cecum", "blur", "outside" or "upper"."""
    shown = [what for what, seconds in scenes for _ in range(round(seconds * 5))]
    return _track(
        5,
        usable=[what not in ("blur", "outside") for what in shown],
        visibility=np.ones(len(shown)),
        bbps=np.eye(4)[[what if isinstance(what, int) else 3 for what in shown]],
        site=[SITES.get(what, [0, 0, 1]) for what in shown],
        region=[[0.95] + [0.01] * 5 if what == "cecum" else [0] + [0.2] * 5 for what in shown],
    )


def capsule(*scenes):
    """Each scene is (visibility, seconds); None is an unusable frame."""
    shown = [what for what, seconds in scenes for _ in range(round(seconds * 4))]
    none = np.zeros((len(shown), 0))
    usable = [what is not None for what in shown]
    return _track(4, usable, [1 if what is None else what for what in shown], none, none, none)
