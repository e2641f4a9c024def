"""The typed result that JSON, the database, the SR and the portal all share."""

from dataclasses import dataclass
from enum import StrEnum
from typing import TYPE_CHECKING, Annotated, Literal, Self, TypeVar

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, TypeAdapter, model_validator

if TYPE_CHECKING:  # every command loads this module, and many need no arrays
    import numpy as np
    from numpy.typing import NDArray

ADEQUATE_SCORE = 2
EXCELLENT_TOTAL = 8
DISCLAIMER = "Clearlumen is not a cleared medical device."
NOTICE = f"Automatic result, not verified by a clinician. {DISCLAIMER}"

Score = Annotated[int, Field(ge=0, le=3)]
Share = Annotated[float, Field(ge=0, le=1)]
Seconds = Annotated[float, Field(ge=0)]
ScoreShares = tuple[Share, Share, Share, Share]  # worst first


class Procedure(StrEnum):
    COLONOSCOPY = "colonoscopy"
    CAPSULE = "capsule"


class Verdict(StrEnum):
    ADEQUATE = "adequate"
    INADEQUATE = "inadequate"
    INDETERMINATE = "indeterminate"


class Segment(StrEnum):
    RIGHT = "right"
    TRANSVERSE = "transverse"
    LEFT = "left"


T = TypeVar("T")
# In the order of withdrawal, however a database has sorted the keys.
BySegment = Annotated[
    dict[Segment, T],
    AfterValidator(lambda given: {name: given[name] for name in Segment if name in given}),
]


class Exclusion(StrEnum):
    """What the colonoscopy paper left out of its study."""

    RESECTION = "resection"
    INFLAMMATION = "inflammation"
    INCOMPLETE = "incomplete"
    DEFECTIVE = "defective"

    @property
    def label(self) -> str:
        return {
            Exclusion.RESECTION: "Resection",
            Exclusion.INFLAMMATION: "Inflammatory bowel disease or stenosis",
            Exclusion.INCOMPLETE: "Incomplete procedure",
            Exclusion.DEFECTIVE: "Defective video",
        }[self]


class Value(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


class BundleIdentity(Value):
    name: str
    version: str
    architecture: Literal["fast", "paper"]
    digest: str  # SHA-256 of the manifest, which holds the hash of every other file


class SegmentScore(Value):
    score: Score | None
    range: tuple[Score, Score] | None  # over the plausible landmark placements
    start_s: Seconds | None
    end_s: Seconds | None
    usable_frames: int = 0
    shares: ScoreShares | None = None  # of usable frames, at each score
    rule: str = ""  # why it got this score, as a sentence
    borderline: bool = False


class Landmark(Value):
    """Where a segment starts."""

    time_s: Seconds
    earliest_s: Seconds
    latest_s: Seconds
    source: Literal["given", "recognised", "estimated", "assumed"]


class Stretch(Value):
    start_s: Seconds
    end_s: Seconds


class _Findings(Value):
    verdict: Verdict
    reasons: list[str]
    borderline: bool = False
    frames_analysed: int
    frames_usable: int
    duration_s: Seconds
    bundle: BundleIdentity
    skip_reason: str | None = None  # set when this is no examination of the colon at all


def _check_segments(
    segments: dict[Segment, SegmentScore], total: int | None, verdict: Verdict
) -> None:
    scores = [segments[name].score for name in Segment if name in segments]
    known = [score for score in scores if score is not None]
    if len(scores) != len(Segment):
        raise ValueError("a result has all three segments")
    if total != (sum(known) if len(known) == len(Segment) else None):
        raise ValueError("the total is the sum of three segment scores")
    if verdict is Verdict.ADEQUATE and (total is None or min(known) < ADEQUATE_SCORE):
        raise ValueError("adequate needs every segment at 2 or more")


class ColonoscopyFindings(_Findings):
    procedure: Literal[Procedure.COLONOSCOPY] = Procedure.COLONOSCOPY
    total: int | None
    segments: BySegment[SegmentScore]
    cecum: Literal["recognised", "given", "unknown"]
    landmarks: BySegment[Landmark] = {}
    withdrawal_s: Seconds | None = None  # None unless the cecum is recognised or given

    @model_validator(mode="after")
    def _is_possible(self) -> Self:
        _check_segments(self.segments, self.total, self.verdict)
        if self.verdict is Verdict.ADEQUATE and self.cecum == "unknown":
            raise ValueError("adequate needs the cecum recognised or given")
        return self


class CapsuleFindings(_Findings):
    procedure: Literal[Procedure.CAPSULE] = Procedure.CAPSULE
    score: Score | None
    visibility: Share | None
    band_shares: ScoreShares
    clips: list[Score | None]  # one per 10 minutes; None where no frame is usable
    method: Literal["thresholds", "forest"]
    stuck: list[Stretch] = []
    colon_located: bool = False
    segments: BySegment[SegmentScore] | None = None
    total: int | None = None

    @model_validator(mode="after")
    def _is_possible(self) -> Self:
        if self.segments is not None:
            _check_segments(self.segments, self.total, self.verdict)
        elif self.verdict is Verdict.ADEQUATE and (self.score or 0) < ADEQUATE_SCORE:
            raise ValueError("adequate needs a score of 2 or more")
        return self

    @property
    def grade(self) -> Literal["excellent", "good", "inadequate"] | None:
        """CC-Clear's word for the three segments together."""
        if self.segments is None or self.verdict is Verdict.INDETERMINATE:
            return None
        if self.verdict is Verdict.INADEQUATE:
            return "inadequate"
        return "excellent" if (self.total or 0) >= EXCELLENT_TOTAL else "good"


Findings = ColonoscopyFindings | CapsuleFindings
FINDINGS: TypeAdapter[Findings] = TypeAdapter(Annotated[Findings, Field(discriminator="procedure")])


class Override(Value):
    score: Score | None  # None: not assessed
    reason: str


class Corrections(Value):
    """What a clinician changes. Their own words are kept here, and never enter the findings."""

    landmarks_s: tuple[Seconds, Seconds, Seconds] | None = None
    cecum_confirmed: bool = False
    overrides: BySegment[Override] = {}
    whole: Override | None = None  # of a capsule recording whose colon is not located
    exclusions: list[Exclusion] = []
    comment: str = ""


@dataclass(frozen=True)
class KeyFrame:
    """Evidence for a score. Both arrays have the size of the source frame."""

    recording: int  # position among the study's recordings
    frame_number: int  # 1-based within that recording, as DICOM counts
    time_s: float
    image: "NDArray[np.uint8]"  # RGB; black outside the picture and over burnt-in text
    mask: "NDArray[np.bool_]"  # true where content hides the mucosa
    score: int  # the frame's BBPS, or its CC-Clear band
    visibility: float
    segment: Segment | None
