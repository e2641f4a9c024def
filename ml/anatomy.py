"""The places that a frame can show. Networks list their outputs in these orders."""

from enum import StrEnum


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
