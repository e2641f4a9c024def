"""Fetching old studies from an archive."""
