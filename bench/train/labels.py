"""From a page's reference text to a label for each block."""

import re
from collections import defaultdict

import numpy as np

from workers.extract.content.outline import Outline


def words(text: str) -> list[str]:
    return re.findall(r"\w+", text.lower())


def label(page: Outline, reference: str) -> tuple[np.ndarray, np.ndarray]:
    """Each block's number of words, and how many of them are in the reference.

    Runs of words are matched longest first and each reference word is used once, so a heading's copy in a table of
    contents gets no credit.
    """
    wanted = words(reference)
    blocks = [words(" ".join(page.texts[a:b])) for a, b in zip(page.edges, page.edges[1:], strict=False)]
    found = [word for block in blocks for word in block]
    counts = np.array([len(block) for block in blocks])
    bounds = np.append(0, counts.cumsum())
    matched, used = bytearray(len(found)), bytearray(len(wanted))
    for length in (24, 10, 5, 3, 2, 1):
        places = defaultdict(list)
        for at in range(len(wanted) - length + 1):
            if not any(used[at : at + length]):
                places[tuple(wanted[at : at + length])].append(at)
        # A short run is chance, unless it is a whole block.
        for start in (
            range(len(found) - length + 1)
            if length > 3
            else bounds[:-1][(counts == length) | (counts == length + 1) & (length == 3)]
        ):
            if any(matched[start : start + length]):
                continue
            for at in places.get(tuple(found[start : start + length]), ()):
                if not any(used[at : at + length]):
                    while (
                        start < len(found)
                        and at < len(wanted)
                        and found[start] == wanted[at]
                        and not (matched[start] or used[at])
                    ):
                        matched[start] = used[at] = 1
                        start, at = start + 1, at + 1
                    break
    hits = np.append(0, np.frombuffer(matched, np.uint8).cumsum(dtype=int))
    return counts, np.diff(hits[bounds])
