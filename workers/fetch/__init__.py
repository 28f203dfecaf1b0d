"""Fetching: a worker has one `Web`, each job a `Session` of it, and a `Fetcher` makes the job's requests with that."""

from workers.fetch.robots import retry_after
from workers.fetch.web import Session, Web

__all__ = ["Session", "Web", "retry_after"]
