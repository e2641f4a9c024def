"""Work that is owed: claims, retries, progress, and Celery."""
