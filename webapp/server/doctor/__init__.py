"""Checks of an installation. They change nothing, and each fault comes with its remedy."""
