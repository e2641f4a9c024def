"""Scripted procedures of real length, acted out with real frames. See docs/reference/scoring.md."""
