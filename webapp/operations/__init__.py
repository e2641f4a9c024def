"""Metrics, logs, the doctor, retention and backups."""
