"""Stills and clips that name no patient, made in the analysis worker."""
