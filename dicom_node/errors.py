"""What can go wrong. A message is one line, names the cause and holds no patient data."""


class DicomError(Exception):
    """Final: trying again would fail the same way."""


class RetriableDicomError(DicomError):
    """The same call may succeed later."""


class CorruptFrameError(DicomError):
    """One frame cannot be decoded. The others may be fine."""


class RefusedObjectError(DicomError):
    """Raised by a receive callback to refuse an object for good."""
