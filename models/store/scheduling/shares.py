"""How a number of requests at once is split between the leases that want some."""

from collections.abc import Sequence
from typing import Protocol


class Claim(Protocol):
    @property
    def want(self) -> int: ...
    @property
    def slots(self) -> int: ...
    @property
    def priority(self) -> float: ...


def share(limit: int, want: int, priority: float, others: Sequence[Claim]) -> int:
    """The slots that a lease may use now: its fair part, but never what the others have yet to give back.

    What does not divide evenly goes to the highest priorities. A new lease has the highest, so a short job
    gets in however many crawls there are.
    """
    wants = sorted([(want, priority, True), *((other.want, other.priority, False) for other in others)])
    left = limit
    while wants and wants[0][0] <= left // len(wants):
        modest, _, mine = wants.pop(0)
        if mine:
            break
        left -= modest
    else:
        ahead = sum(rank >= priority and not mine for _, rank, mine in wants)
        want = left // len(wants) + (ahead < left % len(wants))
    return max(0, min(want, limit - sum(other.slots for other in others)))
