"""The places that a frame can show. Networks list their outputs in these orders."""

from enum import StrEnum

from numpy.typing import NDArray


class Site(StrEnum):
    OUTSIDE = "outside"
    UPPER_GI = "upper-gi"
    LOWER_GI = "lower-gi"


class Region(StrEnum):
    """In the order of withdrawal."""

    CECUM = "cecum"
    ASCENDING = "ascending"
    TRANSVERSE = "transverse"
    DESCENDING = "descending"
    SIGMOID = "sigmoid"
    RECTUM = "rectum"


OUTSIDE, UPPER_GI, LOWER_GI = range(len(Site))
CECUM = list(Region).index(Region.CECUM)


def cecum_probability(site: NDArray, region: NDArray) -> NDArray:
    """The region head takes for granted that it sees the colon."""
    return region[..., CECUM] * site[..., LOWER_GI]
