"""A key frame as a JPEG Secondary Capture image, which viewers show even if they lack video."""

from io import BytesIO

import cv2
import numpy as np
from PIL import Image
from pydicom import Dataset
from pydicom.encaps import encapsulate
from pydicom.uid import JPEGBaseline8Bit, SecondaryCaptureImageStorage

from dicom_node.objects.attributes import set_lossy_colour
from dicom_node.results import codes
from dicom_node.results.context import ResultContext, Series
from ml.findings import NOTICE, KeyFrame

OUTLINE_RGB = (0, 229, 255)  # no tissue or stool has this colour

_SERIES = Series("ES", 9002, "Bowel preparation key images")
_JPEG_QUALITY = 88


def build_key_image(context: ResultContext, key_frame: KeyFrame, number: int) -> Dataset:
    dataset = context.new_object(SecondaryCaptureImageStorage, _SERIES, number, JPEGBaseline8Bit)
    dataset.ImageType = ["DERIVED", "SECONDARY"]
    dataset.ConversionType = "WSD"
    dataset.BodyPartExamined = "COLON"
    dataset.PatientOrientation = ""
    dataset.DerivationDescription = "Source frame with content that hides the mucosa outlined"
    is_as_stored = key_frame.stored_mask is None  # neither turned nor stretched
    dataset.SourceImageSequence = [context.source_image(key_frame, on_its_pixels=is_as_stored)]
    dataset.ImageComments = _caption(context, key_frame)
    if key_frame.text_checked:  # without the attribute, an image may or may not name the patient
        dataset.BurnedInAnnotation = "NO"
    dataset.Rows, dataset.Columns = key_frame.mask.shape
    set_lossy_colour(dataset)
    dataset.PhotometricInterpretation = "YBR_FULL_422"
    dataset.LossyImageCompressionMethod = "ISO_10918_1"
    dataset.PixelData = encapsulate([_outlined_jpeg(key_frame)])
    return dataset


def _caption(context: ResultContext, key_frame: KeyFrame) -> str:
    site = f"{codes.SITES[key_frame.segment].meaning}. " if key_frame.segment else ""
    scale = codes.FRAME_SCORE[context.findings.procedure].meaning
    return (
        f"{site}{scale} {key_frame.score}, {key_frame.visibility:.0%} of the mucosa visible, "
        f"at {key_frame.time_s:.1f} s. {NOTICE}"
    )


def _outlined_jpeg(key_frame: KeyFrame) -> bytes:
    width = max(1, min(key_frame.mask.shape) // 300)
    inside = cv2.erode(key_frame.mask.astype(np.uint8), np.ones((3, 3)), iterations=width)
    picture = key_frame.image.copy()
    picture[key_frame.mask & (inside == 0)] = OUTLINE_RGB
    encoded = BytesIO()
    Image.fromarray(picture).save(encoded, "JPEG", quality=_JPEG_QUALITY, subsampling="4:2:2")
    return encoded.getvalue()
