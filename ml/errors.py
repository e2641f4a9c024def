"""Failures that the user can mend. Each message is one line that names the cause."""


class InputError(Exception):
    """Trying again with the same input cannot help."""


class RecordingError(InputError):
    """A video or image is damaged, empty or past a limit."""

    def __init__(self, message: str, stated_s: float | None = None) -> None:
        super().__init__(message)
        self.stated_s = stated_s  # how long the whole recording is, where its file says so


class BundleError(InputError):
    """A model bundle is missing, altered or of an unknown kind."""


class LabelError(InputError):
    """A label file or data set cannot be read whole."""


class DeviceError(Exception):
    """The GPU has failed. The input is not at fault, and a new process may succeed."""
