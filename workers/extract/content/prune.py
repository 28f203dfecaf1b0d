"""Cut the dropped blocks out of the tree."""

import numpy as np
from turbohtml import Element, Text

from workers.extract.content.outline import Array, Outline

_CELLS = ("td", "th")  # Emptied rather than removed, so that columns stay in line.
_CHROME = ("header", "footer", "nav", "aside", "form", "button")


def prune(page: Outline, elements: list[Element], leaves: list[Text], keep: Array) -> None:
    kept_text = keep[page.block]
    kept = np.append(0, kept_text.cumsum())
    stays = kept[page.stop] > kept[page.start]
    # What has no text, such as an image, stays if it stands next to text that does.
    beside = np.concatenate(([False], kept_text, [False]))
    bare = page.stop == page.start
    before, behind = beside[page.start], beside[page.start + 1]
    adjoins = bare & (before | behind)
    for here in np.flatnonzero(~stays & stays[page.parent]).tolist():
        tag = page.tags[here]
        if tag in _CELLS and not bare[here]:
            elements[here].clear()
        elif tag not in _CELLS and (tag in _CHROME or not adjoins[here]):
            elements[here].extract()
    for here in np.flatnonzero(~kept_text & stays[page.holder]).tolist():
        leaves[here].extract()
