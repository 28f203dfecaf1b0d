"""Celery tasks and all work on the web."""
