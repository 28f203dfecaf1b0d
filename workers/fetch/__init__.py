"""Fetching: a worker has one `Web`, each job a `Session` of it, and a `Fetcher` makes the job's requests with that."""

from workers.fetch.robots import Robots, retry_after
from workers.fetch.web import Session, Web

__all__ = ["Robots", "Session", "Web", "retry_after"]
