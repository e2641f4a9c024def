"""Findings as DICOM objects: a structured report, key images and segmentations."""
