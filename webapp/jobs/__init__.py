"""Background jobs: claims, retries, progress, and Celery. The database is the truth."""
