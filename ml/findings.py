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
RULES = 2  # the version of the scoring rules; 1 counted frames, and not views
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
            Exclusion.RESECTION: "Previous colonic surgery",
            Exclusion.INFLAMMATION: "Inflammatory bowel disease or stenosis",
            Exclusion.INCOMPLETE: "Incomplete procedure",
            Exclusion.DEFECTIVE: "Defective video",
        }[self]


class IncompleteCause(StrEnum):
    POOR_PREPARATION = "poor-preparation"
    OBSTRUCTION = "obstruction"
    DISCOMFORT = "discomfort"
    OTHER = "other"

    @property
    def label(self) -> str:
        return {
            IncompleteCause.POOR_PREPARATION: "Poor preparation",
            IncompleteCause.OBSTRUCTION: "Stricture, looping or another obstacle",
            IncompleteCause.DISCOMFORT: "The patient's discomfort or safety",
            IncompleteCause.OTHER: "Another cause",
        }[self]


class Indication(StrEnum):
    """Why the examination was done. It sets how soon an inadequate one is repeated."""

    POSITIVE_TEST = "positive-test"
    SYMPTOMS = "symptoms"
    SCREENING = "screening"
    SURVEILLANCE = "surveillance"
    OTHER = "other"
    UNKNOWN = "unknown"

    @property
    def label(self) -> str:
        is_test = self is Indication.POSITIVE_TEST
        return "Positive stool or other test" if is_test else self.capitalize()


class ReasonCode(StrEnum):
    """Why a verdict was given. Programs read these, and people read the sentences."""

    CLEAN = "clean"
    DIRTY = "dirty"
    POOR_TO_THE_END = "poor-to-the-end"
    ABANDONED = "abandoned-for-preparation"
    NOT_SEEN = "not-seen"
    NOTHING_TO_SCORE = "nothing-to-score"
    NO_CECUM = "no-cecum"
    MAY_BE_CUT_OFF = "may-be-cut-off"
    READINGS_DISAGREE = "readings-disagree"
    GAP = "gap"
    SIGMOIDOSCOPY = "sigmoidoscopy"
    COLON_NOT_LOCATED = "colon-not-located"
    TRANSIT_INCOMPLETE = "transit-incomplete"
    POOR_CLIPS = "poor-clips"
    INCOMPLETE = "incomplete"
    DEFECTIVE = "defective"


class Value(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


class BundleIdentity(Value):
    name: str
    version: str
    architecture: Literal["fast", "paper"]
    digest: str  # SHA-256 of the manifest, which holds the hash of every other file


class SegmentScore(Value):
    score: Score | None
    range: tuple[Score, Score] | None  # over the plausible readings
    start_s: Seconds | None
    end_s: Seconds | None
    usable_frames: int = 0
    views: int = 0  # the places that were counted; 0 where frames were
    shares: ScoreShares | None = None  # of what was counted, at each score
    automatic_score: Score | None = None  # the model's, before any answer or override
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


class Gap(Value):
    """A part of the examination that is known to be missing."""

    cause: str  # a sentence that says which recording, and names no patient
    start_s: Seconds | None = None  # on the track's time line; None where it could lie anywhere
    length_s: Seconds | None = None  # None where it is not known


class Question(Stretch):
    """A moment that would help to settle the verdict. The stretch is the loop to show.

    `view` and `washing` (was this content then washed off?) are answered with an `Answer`,
    `flexures` with three landmarks, and `complete` with the corrections' `complete` or `end_s`.
    """

    kind: Literal["view", "washing", "flexures", "complete"]
    time_s: Seconds  # the picture that shows it best
    score: Score | None = None  # what the model makes of it


class _Findings(Value):
    verdict: Verdict
    reasons: list[str]
    reason_codes: list[ReasonCode] = []  # one for each reason; rules 1 recorded none
    rules: int = 1
    gaps: list[Gap] = []
    questions: list[Question] = []  # the most telling first
    automatic_score: Score | None = None  # the model's `score`, before any answer or override
    borderline: bool = False
    frames_analysed: int
    frames_usable: int
    duration_s: Seconds
    bundle: BundleIdentity
    skip_reason: str | None = None  # set when this is no examination of the colon at all


def _check_segments(
    segments: dict[Segment, SegmentScore],
    total: int | None,
    verdict: Verdict,
    examined: tuple[Segment, ...] = tuple(Segment),
) -> None:
    scores = [segments[name].score for name in Segment if name in segments]
    known = [score for score in scores if score is not None]
    if len(scores) != len(Segment):
        raise ValueError("a result has all three segments")
    if total != (sum(known) if len(known) == len(Segment) else None):
        raise ValueError("the total is the sum of three segment scores")
    lowest = min(segments[name].score or 0 for name in examined)
    if verdict is Verdict.ADEQUATE and lowest < ADEQUATE_SCORE:
        raise ValueError("adequate needs every segment at 2 or more")


class ColonoscopyFindings(_Findings):
    procedure: Literal[Procedure.COLONOSCOPY] = Procedure.COLONOSCOPY
    total: int | None
    segments: BySegment[SegmentScore]
    cecum: Literal["recognised", "given", "unknown"]
    landmarks: BySegment[Landmark] = {}
    withdrawal_s: Seconds | None = None  # None unless the cecum is recognised or given
    inspection_s: Seconds | None = None  # the same, without freezes, therapy and marked stretches
    score: Score | None = None  # of all that was seen, where no segment can be named
    cecum_candidates_s: list[Seconds] = []  # the likeliest moments first, while it is unknown
    sigmoidoscopy: bool = False  # then the left colon alone is scored

    @model_validator(mode="after")
    def _is_possible(self) -> Self:
        examined = (Segment.LEFT,) if self.sigmoidoscopy else tuple(Segment)
        _check_segments(self.segments, self.total, self.verdict, examined)
        if self.verdict is Verdict.ADEQUATE and self.cecum == "unknown" and not self.sigmoidoscopy:
            raise ValueError("adequate needs the cecum recognised or given")
        return self

    @property
    def cecum_s(self) -> float | None:
        return None if self.cecum == "unknown" else self.segments[Segment.RIGHT].start_s


class CapsuleFindings(_Findings):
    procedure: Literal[Procedure.CAPSULE] = Procedure.CAPSULE
    score: Score | None
    visibility: Share | None
    band_shares: ScoreShares
    clips: list[Score | None]  # one per 10 minutes; None where no frame is usable
    method: Literal["thresholds", "forest"]
    stuck: list[Stretch] = []
    colon_located: bool = False
    colon: Stretch | None = None  # what the overall figures cover, once its start is given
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
    def cecum_s(self) -> float | None:
        return self.colon.start_s if self.colon else None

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


def automatic_scores(automatic: Findings, reviewed: Findings) -> dict[Segment, int | None]:
    """The model's own. Where it could name no segment, those under the clinician's landmarks."""
    own = {name: each.score for name, each in (automatic.segments or {}).items()}
    if any(score is not None for score in own.values()):
        return own
    placed = reviewed.segments
    return {name: placed[name].automatic_score if placed else None for name in Segment}


class Override(Value):
    score: Score | None  # None: not assessed
    reason: str


class Mark(Stretch):
    """A stretch that is no inspection of the colon, and is left out of the scores."""

    kind: Literal["therapy", "washing", "ileum", "not-colon"]


class Answer(Stretch):
    """What a reviewer says of the stretch that a question showed."""

    score: Score | Literal["washed", "cannot-tell"]


class Corrections(Value):
    """What a clinician changes. Their own words are kept here, and never enter the findings."""

    landmarks_s: tuple[Seconds, Seconds, Seconds] | None = None
    cecum_s: Seconds | None = None  # the one landmark: the cecum, or where a capsule's colon starts
    cecum_confirmed: bool = False
    end_s: Seconds | None = None  # the end of withdrawal, or a capsule's excretion
    complete: bool = False  # the recording is not cut off
    marks: list[Mark] = []
    answers: list[Answer] = []
    gaps_acknowledged: bool = False
    overrides: BySegment[Override] = {}
    whole: Override | None = None  # of all that was seen, or of a capsule's colon
    exclusions: list[Exclusion] = []
    incomplete_cause: IncompleteCause | None = None
    indication: Indication | None = None  # None: as the header or an import gave it
    comment: str = ""


@dataclass(frozen=True)
class KeyFrame:
    """Evidence for a score. The image and the mask are the whole frame, as a player shows it."""

    recording: int  # position among the study's recordings
    frame_number: int  # 1-based within that recording, as DICOM counts
    time_s: float
    image: "NDArray[np.uint8]"  # RGB; black outside the picture and over burnt-in text
    mask: "NDArray[np.bool_]"  # true where content hides the mucosa
    score: int  # the frame's BBPS, or its CC-Clear band
    visibility: float
    segment: Segment | None
    # The mask on the source's own pixels, where those are shown turned or stretched.
    stored_mask: "NDArray[np.bool_] | None" = None
    text_checked: bool = False  # the text detector ran on this very frame
    is_cecum: bool = False  # it is shown as the landmark, and not for its score

    def cropped(self) -> "tuple[NDArray[np.uint8], NDArray[np.bool_]]":
        """The image and its mask, without the black surround."""
        rows, columns = (self.image.max(axis=(other, 2)).nonzero()[0] for other in (1, 0))
        if not len(rows):
            return self.image, self.mask
        window = slice(rows[0], rows[-1] + 1), slice(columns[0], columns[-1] + 1)
        return self.image[window], self.mask[window]
