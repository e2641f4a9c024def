"""The choices in a peer's settings. The command line needs them before Django has started."""

from django.db.models import TextChoices


class Results(TextChoices):
    OWN = "own", "Of its own studies"
    ALL = "all", "Of every study"
    NONE = "none", "None"


class Kind(TextChoices):
    SR = "sr", "Structured report"
    PDF = "pdf", "PDF of a signed report"
    IMAGES = "images", "Key images"
    SEG = "seg", "Segmentations"


class DeliverBy(TextChoices):
    STORE = "store", "C-STORE"
    STOW = "stow", "STOW-RS"


class PullBy(TextChoices):
    MOVE = "move", "C-MOVE"
    GET = "get", "C-GET"
    WADO = "wado", "WADO-RS"
