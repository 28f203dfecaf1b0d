"""What sites put in and after an article to keep their readers."""

import numpy as np

from workers.extract.content.blocks import Blocks
from workers.extract.content.marks import Mark
from workers.extract.content.outline import TAG, Array, running

_OWN_TEXT = 200  # Letters of prose that make the box around a headline an article.
_SUMMARY = 400  # Letters of a teaser, or of all prompts together.
_LABEL = 40  # Letters.
_PROMPTS = Mark.SHARE | Mark.OFFER | Mark.TAGS | Mark.REPLY_FORM | Mark.RELATED | Mark.REVIEW | Mark.FORM | Mark.ASIDE


def around_article(blocks: Blocks, keep: Array, chance: Array) -> Array:
    """Teasers, and prompts to share, rate or subscribe. They can outweigh a short article."""
    page, found = blocks.page, np.zeros_like(keep)
    prose, box = running(blocks.prose * keep), page.headline
    while box and prose[blocks.high[box]] - prose[blocks.title] < _OWN_TEXT:
        box = page.parent[box]
    if not box:
        return found
    is_prompt = blocks.marked(_PROMPTS, but=blocks.element_marks[box])
    texts = (keep & (blocks.prose > 0) & ~is_prompt).nonzero()[0]
    if len(texts) and blocks.size[texts[-1] :] @ (is_prompt & keep)[texts[-1] :] < _SUMMARY:
        found[texts[-1] :] = is_prompt[texts[-1] :]
    links = (blocks.linked > 0.9 * blocks.size) & ~blocks.marked(Mark.LOCAL_LINK)
    found[_rail(blocks, box, links)] = True
    if not blocks.has(Mark.PRE):  # In a manual, "See also" is content.
        for link_list in _link_lists(blocks, keep, links):
            # The model tells sources and downloads from "More on this", and the label shares the list's fate.
            found[link_list] |= chance[link_list][1:].max() < 0.5
    return found


def _rail(blocks: Blocks, box: int, links: Array) -> slice:
    """The teasers after the article in `box`: headings that link to other pages, each with a few lines under it."""
    page, article = blocks.page, box
    while article and page.tag[article] != TAG["article"]:
        article = page.parent[article]
    # The introduction of a listing has a box of its own too, but no byline.
    if not article and blocks.marked(Mark.BYLINE)[blocks.title : blocks.high[box]].any():
        article = box
    teasers = blocks.high[article] + (links & blocks.heading)[blocks.high[article] :].nonzero()[0]
    if len(teasers) < 3 or blocks.before[teasers[-1]] - blocks.before[teasers[0]] >= _SUMMARY * len(teasers):
        return slice(0)
    rail = page.owner[teasers[0]]
    while blocks.low[page.parent[rail]] > blocks.title:
        rail = page.parent[rail]
    return slice(blocks.low[rail], blocks.high[page.parent[rail]])


def _link_lists(blocks: Blocks, keep: Array, links: Array) -> list[slice]:
    """Lists of nothing but links, below the title, each with the short label that is kept above it."""
    is_item = blocks.marked(Mark.ITEM)
    labels = (keep[:-1] & ~is_item[:-1] & (is_item & links)[1:] & (blocks.size[:-1] < _LABEL)).nonzero()[0]
    labels = labels[labels > blocks.title]
    if not len(labels):
        return []
    ends = np.append((~is_item).nonzero()[0], len(keep))
    lists = map(slice, labels, ends[ends.searchsorted(labels, "right")])
    return [each for each in lists if links[each][1:].all()]
