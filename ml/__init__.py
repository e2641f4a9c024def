"""Frames in, findings out. Knows neither Django nor DICOM."""

import os

# Both libraries report to their makers by default, and read these once, on import.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
