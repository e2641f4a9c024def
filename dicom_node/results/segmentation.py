"""Content masks as a binary segmentation on the source's own frame numbers (PS3.3 A.51).

highdicom's constructor refuses a multi-frame source without a Frame of Reference, which a video
never has, so the object is assembled here.
"""

from collections.abc import Sequence
from fractions import Fraction

import numpy as np
from highdicom import AlgorithmIdentificationSequence
from highdicom.color import CIELabColor
from highdicom.seg import SegmentDescription
from numpy.typing import NDArray
from pydicom import Dataset
from pydicom.pixels import pack_bits
from pydicom.sr.codedict import codes as standard
from pydicom.tag import Tag
from pydicom.uid import SegmentationStorage

from dicom_node.identity import MANUFACTURER, SOFTWARE_VERSION
from dicom_node.objects.attributes import COLON, code_item, item
from dicom_node.objects.values import pixel_aspect, text
from dicom_node.results import codes
from dicom_node.results.context import ResultContext, Series, reference
from dicom_node.results.images import OUTLINE_RGB
from ml.findings import NOTICE, KeyFrame, Procedure

_SEGMENT_NUMBER = 1
_SERIES = Series("SEG", 9003, "Content that hides the mucosa")
_ACTIVATION_MAP = "Class activation map on key frames, not an outline of content"
_DIMENSIONS = (
    ("ReferencedSegmentNumber", "SegmentIdentificationSequence"),
    ("TemporalPositionIndex", "FrameContentSequence"),
)


def build_segmentation(
    context: ResultContext, key_frames: Sequence[KeyFrame], number: int
) -> Dataset:
    """One frame for each key frame. They share one source and one size."""
    source = context.sources[key_frames[0].recording]
    dataset = context.new_object(SegmentationStorage, _SERIES, number)
    dataset.ImageType = ["DERIVED", "PRIMARY"]
    dataset.ContentLabel = "BOWEL_CONTENT"
    dataset.ContentDescription = "Automatic, on key frames only"
    dataset.ContentCreatorName = dataset.PatientOrientation = ""
    dataset.ImageComments = NOTICE
    dataset.SegmentationType, dataset.SegmentsOverlap = "BINARY", "NO"
    dataset.SegmentSequence = [_describe_segment(context)]
    findings = context.findings
    if findings.procedure is Procedure.COLONOSCOPY and findings.bundle.architecture == "paper":
        # EndoClean classifies whole frames, so its mask is only where it saw poor preparation.
        dataset.SeriesDescription = dataset.ContentDescription = _ACTIVATION_MAP
        dataset.SegmentSequence[0].SegmentDescription = _ACTIVATION_MAP
    dataset.SourceImageSequence = [reference(source)]
    dataset.ReferencedSeriesSequence = [
        item(SeriesInstanceUID=source.series_uid, ReferencedInstanceSequence=[reference(source)])
    ]
    _set_dimensions(dataset, context.uid("dimensions"))
    dataset.SharedFunctionalGroupsSequence = [Dataset()]
    dataset.PerFrameFunctionalGroupsSequence = [
        _describe_frame(context, key_frame, position)
        for position, key_frame in enumerate(key_frames, 1)
    ]

    masks = np.stack([stored_mask(key_frame) for key_frame in key_frames])
    dataset.NumberOfFrames, dataset.Rows, dataset.Columns = masks.shape
    aspect = pixel_aspect(source.dataset)
    if aspect != 1 and 0.1 < aspect < 10:  # any other is a fault in the header
        width, height = Fraction(aspect).limit_denominator(1000).as_integer_ratio()
        dataset.PixelAspectRatio = [height, width]
    dataset.SamplesPerPixel, dataset.PhotometricInterpretation = 1, "MONOCHROME2"
    dataset.BitsAllocated = dataset.BitsStored = 1
    dataset.HighBit = dataset.PixelRepresentation = 0
    is_lossy = text(source.dataset, "LossyImageCompression") == "01"
    dataset.LossyImageCompression = "01" if is_lossy else "00"
    dataset.add_new("PixelData", "OB", pack_bits(masks.astype(np.uint8)))
    return dataset


def stored_mask(key_frame: KeyFrame) -> NDArray[np.bool_]:
    """A viewer lays it over the source's pixels, and then turns and stretches the two alike."""
    return key_frame.mask if key_frame.stored_mask is None else key_frame.stored_mask


def _describe_segment(context: ResultContext) -> SegmentDescription:
    return SegmentDescription(
        segment_number=_SEGMENT_NUMBER,
        segment_label=codes.CONTENT.meaning,
        segmented_property_category=standard.SCT.BodySubstance,
        segmented_property_type=codes.CONTENT,
        algorithm_type="AUTOMATIC",
        algorithm_identification=AlgorithmIdentificationSequence(
            name=MANUFACTURER,
            family=standard.DCM.ArtificialIntelligence,
            version=SOFTWARE_VERSION,
            parameters=context.algorithm_parameters,
        ),
        anatomic_regions=[COLON],
        display_color=CIELabColor.from_rgb(*OUTLINE_RGB),
    )


def _set_dimensions(dataset: Dataset, organisation_uid: str) -> None:
    dataset.DimensionOrganizationSequence = [item(DimensionOrganizationUID=organisation_uid)]
    dataset.DimensionIndexSequence = [
        item(
            DimensionOrganizationUID=organisation_uid,
            DimensionIndexPointer=Tag(index),
            FunctionalGroupPointer=Tag(group),
        )
        for index, group in _DIMENSIONS
    ]


def _describe_frame(context: ResultContext, key_frame: KeyFrame, position: int) -> Dataset:
    derivation = item(
        DerivationCodeSequence=[code_item(standard.cid7203.SegmentationImageDerivation)],
        SourceImageSequence=[context.source_image(key_frame, on_its_pixels=True)],
    )
    content = item(TemporalPositionIndex=position, DimensionIndexValues=[_SEGMENT_NUMBER, position])
    return item(
        DerivationImageSequence=[derivation],
        FrameContentSequence=[content],
        SegmentIdentificationSequence=[item(ReferencedSegmentNumber=_SEGMENT_NUMBER)],
    )
