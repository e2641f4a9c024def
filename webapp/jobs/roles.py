from enum import StrEnum


class Role(StrEnum):
    PORTAL = "portal"
    NODE = "node"
    ANALYSIS = "analysis"
    DELIVERY = "delivery"
