"""What a worker counts between heartbeats. The database keeps the totals over all workers."""

from bisect import bisect_left
from collections import defaultdict

from models.store.reports.monitoring import BUCKETS


class Meter:
    def __init__(self) -> None:
        self.gains: defaultdict[str, float] = defaultdict(float)

    def count(self, name: str, amount: float = 1) -> None:
        """`name` is a metric and its label, such as `pages ok`."""
        self.gains[name] += amount

    def observe(self, stage: str, seconds: float) -> None:
        self.gains[f"{stage} {BUCKETS[bisect_left(BUCKETS, seconds)]}"] += 1
        self.gains[f"{stage} sum"] += seconds
