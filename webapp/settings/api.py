"""The REST API."""

# However small, an uploaded file is on disk: DICOM and FFmpeg readers take a path.
FILE_UPLOAD_HANDLERS = ["django.core.files.uploadhandler.TemporaryFileUploadHandler"]
