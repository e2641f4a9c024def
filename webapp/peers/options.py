"""The choices in the settings of a peer or a destination. They need no Django set-up."""

from django.db.models import TextChoices


class Results(TextChoices):
    OWN = "own", "Of its own studies"
    ALL = "all", "Of every study"
    NONE = "none", "None"


class ResultKind(TextChoices):
    SR = "sr", "Structured report"
    PDF = "pdf", "PDF of a signed report"
    IMAGES = "images", "Summary and key images"
    SEG = "seg", "Segmentations"


class DeliverBy(TextChoices):
    STORE = "store", "C-STORE"
    STOW = "stow", "STOW-RS"


class PullBy(TextChoices):
    MOVE = "move", "C-MOVE"
    GET = "get", "C-GET"
    WADO = "wado", "WADO-RS"


class Protocol(TextChoices):
    HL7 = "hl7", "HL7 v2"
    FHIR = "fhir", "FHIR R4"


class AccessionField(TextChoices):
    OBR_18 = "OBR-18", "OBR-18"
    OBR_2 = "OBR-2", "OBR-2 and OBR-18"
    OBR_3 = "OBR-3", "OBR-3 and OBR-18"
