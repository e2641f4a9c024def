"""The summary and the key images as JPEG Secondary Captures, which every viewer shows."""

from dataclasses import dataclass
from io import BytesIO

import numpy as np
from numpy.typing import NDArray
from PIL import Image
from pydicom import Dataset
from pydicom.encaps import encapsulate
from pydicom.uid import JPEGBaseline8Bit, SecondaryCaptureImageStorage

from dicom_node.objects.attributes import set_lossy_colour
from dicom_node.results.context import ObjectContext, ResultContext, Series
from ml.findings import KeyFrame

OUTLINE_RGB = (0, 229, 255)  # no tissue or stool has this colour
AUTOMATIC_SERIES = Series("ES", 9002, "Bowel preparation key images")

_JPEG_QUALITY = 90
_LONGEST_COMMENT_BYTES = 10240


@dataclass(frozen=True)
class Illustration:
    """A finished picture, and what it says."""

    pixels: NDArray[np.uint8]  # RGB
    text: str
    is_anonymous: bool  # it is known not to name the patient


def build_summary(context: ObjectContext, summary: Illustration, series: Series) -> Dataset:
    dataset = _secondary_capture(context, summary, series, 1)
    dataset.DerivationDescription = "Summary of the bowel preparation result"
    return dataset


def build_later_summary(
    context: ObjectContext, summary: Illustration, series_number: int, status: str
) -> Dataset:
    """A PACS keeps the earlier series. Its list cuts names short, so the status comes first."""
    description = f"{status} {context.local_time:%Y-%m-%d %H:%M}, bowel preparation"
    return build_summary(context, summary, Series("ES", series_number, description))


def build_key_image(
    context: ResultContext, key_frame: KeyFrame, shown: Illustration, number: int
) -> Dataset:
    dataset = _secondary_capture(context, shown, AUTOMATIC_SERIES, number)
    dataset.DerivationDescription = (
        "Source frame, cropped and captioned, with content that hides the mucosa outlined"
    )
    dataset.SourceImageSequence = [context.source_image(key_frame, on_its_pixels=False)]
    return dataset


def _secondary_capture(
    context: ObjectContext, shown: Illustration, series: Series, number: int
) -> Dataset:
    dataset = context.new_object(SecondaryCaptureImageStorage, series, number, JPEGBaseline8Bit)
    dataset.ImageType = ["DERIVED", "SECONDARY"]
    dataset.ConversionType = "WSD"
    dataset.BodyPartExamined = "COLON"
    dataset.PatientOrientation = ""
    comment = "\r\n".join(shown.text.splitlines()).encode()[:_LONGEST_COMMENT_BYTES]
    dataset.ImageComments = comment.decode(errors="ignore")
    if shown.is_anonymous:  # without the attribute, an image may or may not name the patient
        dataset.BurnedInAnnotation = "NO"
    dataset.Rows, dataset.Columns = shown.pixels.shape[:2]
    set_lossy_colour(dataset)
    dataset.PhotometricInterpretation = "YBR_FULL_422"
    dataset.LossyImageCompressionMethod = "ISO_10918_1"
    jpeg = BytesIO()
    Image.fromarray(shown.pixels).save(jpeg, "JPEG", quality=_JPEG_QUALITY, subsampling="4:2:2")
    dataset.PixelData = encapsulate([jpeg.getvalue()])
    return dataset
