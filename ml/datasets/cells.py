"""What the text of one cell means. Each parser raises ValueError with what it expected."""

import re
from collections.abc import Callable, Mapping
from typing import Literal, TypeVar

from ml.anatomy import Region, Site
from ml.datasets.frame import LabelKind, Split
from ml.findings import Procedure
from ml.sheets.reading import slug, tidy
from ml.sheets.times import parse_seconds

T = TypeVar("T")


def choice(options: Mapping[str, T], expected: str) -> Callable[[str], T]:
    known = {name.replace("-", ""): value for name, value in options.items()}

    def parse(text: str) -> T:
        key = slug(re.sub(r"[.,]0+$", "", text)).replace("-", "")
        if key not in known or re.match(r"-\d", tidy(text)):
            raise ValueError(f"expected {expected}")
        return known[key]

    return parse


def number(text: str) -> float:
    plain = tidy(text).removeprefix("'").replace(",", ".")
    if not re.fullmatch(r"\+?(\d{1,12}\.?\d*|\.\d+)(e[+-]?\d{1,2})?", plain):
        raise ValueError("expected a number, 0 or more")
    return float(plain)


def whole(text: str) -> int:
    value = number(text)
    # 1.000 is one or a thousand, depending on the country.
    if not value.is_integer() or re.fullmatch(r"[1-9]\d{0,2}[.,]000", text):
        raise ValueError("expected a whole number without separators")
    return int(value)


def score(text: str) -> int:
    try:
        if (value := number(text)) in range(4):
            return int(value)
    except ValueError:
        pass
    raise ValueError("expected a score of 0, 1, 2 or 3")


def score_range(text: str) -> frozenset[int]:
    try:
        ends = [score(end) for end in tidy(text).split("-")]
        if len(ends) <= 2 and ends[0] <= ends[-1]:
            return frozenset(range(ends[0], ends[-1] + 1))
    except ValueError:
        pass
    raise ValueError("expected 0, 1, 2, 3 or a range such as 0-1 (format the column as text)")


def percent(text: str) -> float:
    value = number(text.removesuffix("%"))
    if value > 100:
        raise ValueError("expected a percentage from 0 to 100")
    return value / 100


def seconds(text: str) -> float:
    if re.fullmatch(r"[1-9][.,]\d{3}", text):
        raise ValueError("expected seconds without a thousands separator, and up to two decimals")
    return parse_seconds(tidy(text)) if ":" in text else number(text)


def identifier(text: str) -> str:
    """`P7` and `p7`, or `7`, `007` and `7.0`, must not land in different splits."""
    plain = " ".join(tidy(text).rstrip("?").split())
    digits = re.fullmatch(r"0*(\d+)([.,]0+)?", plain)
    return digits[1] if digits else plain


def _spellings(words: Mapping[T, str]) -> dict[str, T]:
    return {word: value for value, names in words.items() for word in names.split()}


REGIONS: dict[str, frozenset[Region]] = {
    **{region.value: frozenset({region}) for region in Region},
    **{f"{region.value}-colon": frozenset({region}) for region in Region},
    "caecum": frozenset({Region.CECUM}),
    "normal-cecum": frozenset({Region.CECUM}),
    # BBPS counts both flexures as transverse colon.
    "hepatic-flexure": frozenset({Region.TRANSVERSE}),
    "splenic-flexure": frozenset({Region.TRANSVERSE}),
    "retroflex-rectum": frozenset({Region.RECTUM}),
    "anal-canal": frozenset({Region.RECTUM}),
    "not-cecum": frozenset(Region) - {Region.CECUM},
    "not-caecum": frozenset(Region) - {Region.CECUM},
}
SITES = _spellings(
    {
        Site.OUTSIDE: "outside outside-body",
        Site.UPPER_GI: "upper-gi upper-gi-tract",
        Site.LOWER_GI: "lower-gi lower-gi-tract colon ileum terminal-ileum",
    }
)
SPLITS: dict[str, Split] = _spellings(
    {"train": "train training", "validation": "validation valid val", "test": "test testing"}
)
_KINDS: dict[str, LabelKind] = _spellings(
    {"expert": "expert", "model-labelled": "model-labelled model-labeled model"}
)
_PATCH_CLASSES: dict[str, Literal["clean", "partial", "dirty"]] = _spellings(
    {"clean": "clean", "partial": "partial", "dirty": "dirty"}
)

flag = choice(
    _spellings(
        {True: "yes y true t 1 ja wahr oui vrai", False: "no n false f 0 nein falsch non faux"}
    ),
    "yes or no",
)
procedure = choice({value.value: value for value in Procedure}, "colonoscopy or capsule")
site = choice(SITES, "outside, upper-gi or lower-gi")
split = choice(SPLITS, "train, validation or test")
label_kind = choice(_KINDS, "expert or model-labelled")
patch_class = choice(_PATCH_CLASSES, "clean, partial or dirty")
_region = choice(REGIONS, f"{', '.join(Region)} or not-cecum; join several with |")


def regions(text: str) -> frozenset[Region]:
    return frozenset(region for name in text.split("|") for region in _region(name))
