"""Fetching: a worker has one `Web`, and each job a `Session` of it."""

from workers.fetch.robots import Robots, retry_after
from workers.fetch.web import Session, Web

__all__ = ["Robots", "Session", "Web", "retry_after"]
