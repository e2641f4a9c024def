"""Regimen, unit and endoscopist from a spreadsheet, by accession number."""
