"""Cut the dropped blocks out of the tree."""

import numpy as np
from turbohtml import Element

from workers.extract.content.outline import TAGS, Array, Outline, running

_CELLS = ("td", "th")  # Emptied rather than removed, so that columns stay in line.
_BOILERPLATE = ("header", "footer", "nav", "aside", "form", "button")


def prune(page: Outline, keep: Array) -> Element:
    """Returns the box around what is kept, which leaves out logos and badges that stand far from it."""
    elements, kept_text = page.elements, keep[page.block[:-1]]
    kept = running(kept_text)
    holds = kept[page.stop] - kept[page.start]
    stays = holds > 0
    # What has no text, such as an image, stays if it stands next to text that does.
    beside = np.concatenate(([False], kept_text, [False]))
    bare = page.stop == page.start
    adjoins = bare & (beside[page.start] | beside[page.start + 1])
    for here in np.flatnonzero(~stays & stays[page.parent]).tolist():
        tag = TAGS[page.tag[here]]
        if tag in _CELLS and not bare[here]:
            elements[here].clear()
        elif tag not in _CELLS and (tag in _BOILERPLATE or not adjoins[here]):
            elements[here].extract()
    for here in np.flatnonzero(~kept_text & stays[page.holder]).tolist():
        page.text_nodes[here].extract()

    around = [elements[here] for here in np.flatnonzero(holds == kept[-1])[::-1]] if kept[-1] else []
    # An article's lead picture may stand above its title.
    boxes = [box for tags in (("article", "main"), ("div", "section")) for box in around if box.tag in tags]
    return boxes[0] if boxes else elements[0]
