"""Backups that any later release can load, into either database and either storage."""
