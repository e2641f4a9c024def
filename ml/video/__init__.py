"""Decode recordings, sample them and find the endoscope picture."""
