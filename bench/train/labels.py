"""From a page's reference text to a label for each block."""

from collections import defaultdict
from itertools import pairwise

import numpy as np

from bench.train.data import words
from workers.extract.content.outline import Outline


def label(page: Outline, reference: str) -> tuple[np.ndarray, np.ndarray]:
    """Each block's number of words, and how many of them are in the reference.

    Runs of words are matched longest first and each reference word is used once, so a heading's copy in a table of
    contents gets no credit.
    """
    wanted = words(reference)
    blocks = [words(" ".join(page.texts[start:stop])) for start, stop in pairwise(page.edges)]
    found = [word for block in blocks for word in block]
    counts = np.array([len(block) for block in blocks])
    bounds = np.append(0, counts.cumsum())
    matched, used = bytearray(len(found)), bytearray(len(wanted))

    def match(start: int, at: int) -> None:
        for here, there in zip(range(start, len(found)), range(at, len(wanted)), strict=False):
            if found[here] != wanted[there] or matched[here] or used[there]:
                return
            matched[here] = used[there] = 1

    for length in (24, 10, 5, 4, 3, 2, 1):
        places = defaultdict(list)
        for at in range(len(wanted) - length + 1):
            if not any(used[at : at + length]):
                places[tuple(wanted[at : at + length])].append(at)
        # A short run is chance, unless it is a whole block.
        for start in range(len(found) - length + 1) if length > 4 else bounds[:-1][counts == length]:
            if not any(matched[start : start + length]):
                free = (
                    at for at in places.get(tuple(found[start : start + length]), ()) if not any(used[at : at + length])
                )
                if (at := next(free, None)) is not None:
                    match(start, at)
    hits = np.append(0, np.frombuffer(matched, np.uint8).cumsum(dtype=int))
    return counts, np.diff(hits[bounds])
