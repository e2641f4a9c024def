"""DICOM in and out. Takes callbacks and holds no database code."""

import pydicom.config

# Devices bend the value rules, and pydicom's warnings would copy patient data into the logs.
pydicom.config.settings.reading_validation_mode = pydicom.config.IGNORE
pydicom.config.settings.writing_validation_mode = pydicom.config.IGNORE
