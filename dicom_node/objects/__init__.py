"""DICOM objects: headers, pixel data, frames and timing."""
