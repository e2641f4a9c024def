"""DICOM in and out. Takes callbacks and holds no database code."""
