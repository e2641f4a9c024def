from dicom_node.errors import DicomError


class RejectedError(DicomError):
    """The receiver has said no. Its own explanation may name a patient, so it is never logged."""

    def __init__(self, cause: str, explanation: str, *, is_partial: bool = False) -> None:
        super().__init__(cause)
        self.explanation = explanation
        self.is_partial = is_partial  # it may have kept some of what it was sent
