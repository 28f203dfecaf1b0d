"""From a page's reference text, or its snippets, to a label for each block."""

import re
from collections import defaultdict
from itertools import pairwise

import numpy as np

from bench.train.data import words
from workers.extract.content.blocks import Blocks
from workers.extract.content.marks import Mark
from workers.extract.content.outline import Outline


def block_words(page: Outline) -> list[list[str]]:
    return [words(" ".join(page.texts[start:stop])) for start, stop in pairwise(page.edges)]


def match_reference(page: Outline, reference: str) -> tuple[np.ndarray, np.ndarray]:
    """Each block's number of words, and how many of them are in the reference.

    Runs of words are matched longest first and each reference word is used once, so a heading's copy in a table of
    contents gets no credit.
    """
    wanted = words(reference)
    blocks = block_words(page)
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


def match_snippets(blocks: Blocks, wanted: list[str], unwanted: list[str]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Which blocks hold a snippet, which are content, and which are not. Of the rest, nothing is known.

    Blocks that are set like a wanted one, between the first and the last of those, are content too. The largest box
    around an unwanted one that holds neither wanted text nor the title is not.
    """
    page = blocks.page
    texts = ["".join(each) for each in block_words(page)]
    joined, ends = "".join(texts), np.cumsum(list(map(len, texts)))

    def holders(snippet: str) -> list[int]:
        key = "".join(words(snippet))
        starts = [match.start() for match in re.finditer(re.escape(key), joined)] if key else []
        return ends.searchsorted(starts, "right").tolist()

    quoted, content, other = np.zeros((3, len(texts)), bool)
    for found in filter(None, map(holders, wanted)):
        quoted[max(found, key=lambda block: blocks.size[block])] = True
    if not quoted.any():
        return quoted, content, other
    first, last = np.flatnonzero(quoted)[[0, -1]]
    is_alike = np.isin(blocks.same_path.low, blocks.same_path.low[quoted])
    content = quoted | is_alike & (blocks.place > first) & (blocks.place < last) & (blocks.linked < blocks.size / 2)
    kept = content.copy()
    kept[blocks.title] |= bool(page.headline)
    # The set counts captions and bylines as boilerplate, and Longline does not.
    is_ours = blocks.marked(Mark.CAPTION | Mark.FIGCAPTION | Mark.BYLINE) & ~blocks.marked(
        Mark.CARD | Mark.RELATED | Mark.COMMENTS
    )
    for block in {block for snippet in unwanted for block in holders(snippet)}:
        if not (quoted[block] or is_ours[block] or block == blocks.title):
            quoted[block] = other[block] = True
            box = page.owner[block]
            while box and not kept[blocks.low[box] : blocks.high[box]].any():
                other[blocks.low[box] : blocks.high[box]] = True
                box = page.parent[box]
    return quoted, content & ~other, other
