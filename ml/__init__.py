"""Frames in, findings out. Knows neither Django nor DICOM.

Each subpackage lists its public names in `__init__.pyi`, and loads a name's module on first use.
"""

import os

# Both libraries report to their makers by default, and read these once, on import.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
