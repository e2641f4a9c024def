"""The sets of studies that figures count. A figure and its list share these."""

from django.db.models import Q

from webapp.quality.indicators import (
    CAPSULE,
    COLONOSCOPY,
    HAS_RESULT,
    SIGNED,
    UNSIGNED,
    Indicator,
    Rules,
)

SCORED = HAS_RESULT & Q(excluded=False, sigmoidoscopy=False)
COMPARED = SCORED & SIGNED
WHOLE_WITHDRAWAL = Q(withdrawal_s__isnull=False, inspection_s=None)  # all that version 0.2 measured

Subsets = dict[str, tuple[str, Q]]  # in words, and for `filter`


def _of_rate(rules: Rules) -> Subsets:
    rated, is_open = rules.any_of(*rules.rated), rules.any_of(*rules.undecided)
    if rules.awaits_review:
        is_open &= ~SIGNED
    rate = f"the rate of {rules.title.lower()}" if rules.prefix else "the rate"
    subsets = {
        **{each.value: (each.label.lower(), rules.any_of(each)) for each in rules.outcomes},
        f"{rules.prefix}all": ("with a recall" if rules.among else "", Q()),
        f"{rules.prefix}rated": (f"in {rate}", rated),
        f"{rules.prefix}open": (f"undecided in {rate}", is_open),
        f"{rules.prefix}left-out": (f"left out of {rate}", ~rated & ~is_open),
    }
    return {name: (words, rules.among & test) for name, (words, test) in subsets.items()}


SUBSETS: Subsets = {
    **{name: subset for each in Indicator for name, subset in _of_rate(each.rules).items()},
    "scored": ("with a result, neither excluded nor a sigmoidoscopy", SCORED),
    "compared": ("signed, neither excluded nor a sigmoidoscopy", COMPARED),
    "unsigned": ("unsigned", UNSIGNED),
    "colonoscopy": ("colonoscopy", COLONOSCOPY),
    "capsule": ("capsule", CAPSULE),
    "whole-withdrawal": ("timed by version 0.2", WHOLE_WITHDRAWAL),
}
