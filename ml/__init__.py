"""Frames in, findings out. Knows neither Django nor DICOM."""
