"""What a bundle says about itself, in `manifest.json`."""

from typing import Annotated, Literal

from pydantic import Field

from ml.anatomy import Region
from ml.findings import Procedure, Share, Value

FileName = Annotated[str, Field(pattern=r"^\w[\w.-]*$")]
PerRegion = Field(min_length=len(Region), max_length=len(Region))


class Network(Value):
    """One network. Two procedures may name the same files."""

    kind: str  # a key of ml.networks.catalogue.KINDS
    weights: FileName  # safetensors
    graph: FileName  # ONNX
    input_size: Annotated[int, Field(ge=32, le=1024)]


class ColonoscopyRules(Value):
    zero_share: Share = 0.10
    one_share: Share = 0.20
    usable_probability: Share = 0.5
    cecum_probability: Annotated[float, Field(gt=0, le=1)] = 0.5
    # Row: the true region. Column: how often the network names each. Equal rows are no evidence.
    emissions: Annotated[list[Annotated[list[Share], PerRegion]], PerRegion] = [
        [1 / len(Region)] * len(Region)
    ] * len(Region)


class Tree(Value):
    """A decision tree over the four band shares, as scikit-learn lays out its nodes."""

    left: list[int]  # -1 at a leaf
    right: list[int]
    feature: list[int]
    threshold: list[float]
    probabilities: list[tuple[float, float, float, float]]  # of CC-Clear 0 to 3


class CapsuleRules(Value):
    forest: list[Tree] = []  # replaces the published thresholds when present


class Manifest(Value):
    format: Literal[1] = 1
    name: str
    version: str
    architecture: Literal["fast", "paper"]
    networks: dict[Procedure, Network]
    colonoscopy: ColonoscopyRules = ColonoscopyRules()
    capsule: CapsuleRules = CapsuleRules()
    sha256: dict[FileName, str]  # of every weights and graph file
