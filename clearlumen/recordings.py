"""Which DICOM objects are scored. Stills and reports beside them are only kept."""

from dicom_node.objects.header import ObjectKind

SENT_RECORDING_KINDS = (ObjectKind.VIDEO, ObjectKind.MULTI_FRAME)
JOINED = "joined"  # the kind of an instance that we made from single capsule images
RECORDING_KINDS = (*SENT_RECORDING_KINDS, JOINED)
VIDEO_REMOVED = (
    "Retention has removed video of this study, and a result from the rest could be wrong. "
    "Have the archive send the whole study again."
)
