"""Background work: job rows, the Celery workers that run them, and their supervisor."""
