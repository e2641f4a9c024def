"""What can go wrong. A message is one line, names the cause and holds no patient data."""


class DicomError(Exception):
    """Final: trying again would fail the same way."""


class RetriableDicomError(DicomError):
    """The same call may succeed later."""


class UnreachableError(RetriableDicomError):
    """The peer is away as a whole, so any other call to it would fail too."""


class PeerRefusalError(DicomError):
    """The peer refuses us as a whole, until someone mends its settings or ours."""


class CorruptFrameError(DicomError):
    """One frame cannot be decoded. The others may be fine."""


class RefusedObjectError(DicomError):
    """Raised by a receive callback to refuse an object for good, with that DIMSE status."""

    def __init__(self, cause: str, code: int | None = None) -> None:
        super().__init__(cause)
        self.code = code


def retriable_first(errors: list[DicomError]) -> DicomError:
    """While another try could still achieve something, the failure is not final."""
    return next((each for each in errors if isinstance(each, RetriableDicomError)), errors[0])
