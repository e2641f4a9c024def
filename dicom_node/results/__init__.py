"""Findings as DICOM objects: a structured report, a summary, key images and segmentations."""
