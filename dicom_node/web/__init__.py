"""DICOMweb (PS3.18): STOW-RS in both roles, and QIDO-RS and WADO-RS as the user."""
