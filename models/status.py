"""The states of jobs and results. They are apart from the schemas, which the command would be slow to import."""

from typing import Literal

Status = Literal["queued", "running", "completed", "partial", "failed", "cancelled"]
Outcome = Literal["ok", "failed", "skipped"]
Change = Literal["new", "changed", "same", "removed"]
CHANGES = ("new", "changed", "same", "removed")
ACTIVE = ("queued", "running")
ENDED = ("completed", "partial", "failed", "cancelled")
FRONTIER_KINDS = ("crawl", "map", "scrape")  # The others are query jobs, which one worker runs from start to end.
