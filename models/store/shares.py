"""How a number of requests at once is split between the holds that want some."""

from collections.abc import Sequence
from typing import Protocol


class Claim(Protocol):
    @property
    def want(self) -> int: ...
    @property
    def slots(self) -> int: ...
    @property
    def since(self) -> float: ...


def share(limit: int, want: int, since: float, others: Sequence[Claim]) -> int:
    """The slots that a hold may use now: its fair part, but never what the others have yet to give back.

    What does not divide evenly goes to the newest slices, so a short job gets in however many crawls there are.
    """
    wants = sorted([(want, since, True), *((other.want, other.since, False) for other in others)])
    left = limit
    while wants and wants[0][0] <= left // len(wants):
        modest, _, mine = wants.pop(0)
        if mine:
            break
        left -= modest
    else:
        newer = sum(started >= since and not mine for _, started, mine in wants)
        want = left // len(wants) + (newer < left % len(wants))
    return max(0, min(want, limit - sum(other.slots for other in others)))
