"""The SOP classes and transfer syntaxes that the node accepts."""

from pydicom import uid

VIDEO_SYNTAXES = tuple(uid.MPEGTransferSyntaxes)
# Private: an uploaded video file that no standard syntax can carry, byte for byte.
VIDEO_FILE_SYNTAX = uid.UID("2.25.301739824186410523776190284615370948213")
UNCOMPRESSED_SYNTAXES = (uid.ExplicitVRLittleEndian, uid.ImplicitVRLittleEndian)
ENCAPSULATED_UNCOMPRESSED = uid.UID("1.2.840.10008.1.2.1.98")
JPEG_SYNTAXES = (
    uid.JPEGBaseline8Bit,
    uid.JPEGExtended12Bit,
    uid.JPEGLossless,
    uid.JPEGLosslessSV1,
)
FRAME_SYNTAXES = (
    *UNCOMPRESSED_SYNTAXES,
    *JPEG_SYNTAXES,
    uid.JPEGLSLossless,
    uid.JPEGLSNearLossless,
    uid.JPEG2000Lossless,
    uid.JPEG2000,
    uid.RLELossless,
)

VIDEO_CLASSES = (uid.VideoEndoscopicImageStorage, uid.VideoPhotographicImageStorage)
IMAGE_CLASSES = (
    *VIDEO_CLASSES,
    uid.VLEndoscopicImageStorage,
    uid.VLPhotographicImageStorage,
    uid.SecondaryCaptureImageStorage,
    uid.MultiFrameTrueColorSecondaryCaptureImageStorage,
)
# A PACS that forwards a whole study sends these too, and one refusal can fail its whole job.
DOCUMENT_CLASSES = (
    uid.ComprehensiveSRStorage,
    uid.EnhancedSRStorage,
    uid.BasicTextSRStorage,
    uid.KeyObjectSelectionDocumentStorage,
    uid.EncapsulatedPDFStorage,
)

ACCEPTED: dict[uid.UID, tuple[uid.UID, ...]] = {
    **dict.fromkeys(IMAGE_CLASSES, VIDEO_SYNTAXES + FRAME_SYNTAXES),
    **dict.fromkeys(DOCUMENT_CLASSES, UNCOMPRESSED_SYNTAXES),
    uid.SegmentationStorage: FRAME_SYNTAXES,
}
