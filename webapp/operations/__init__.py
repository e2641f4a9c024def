"""Metrics, retention and backup."""
