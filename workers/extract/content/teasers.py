"""What sites put after an article to keep their readers."""

import numpy as np

from workers.extract.content.blocks import Blocks
from workers.extract.content.marks import Mark
from workers.extract.content.outline import TAG, Array, running

_OWN_TEXT = 200  # Letters of prose that make the box around a headline an article.
_SUMMARY = 400  # Letters of a teaser, or of all prompts together.
_PROMPTS = Mark.SHARE | Mark.OFFER | Mark.TAGS | Mark.REPLY_FORM | Mark.RELATED | Mark.REVIEW | Mark.FORM | Mark.ASIDE


def after_article(blocks: Blocks, keep: Array) -> Array:
    """Rails of teasers, and prompts to share, rate or subscribe. After a short article they outweigh it."""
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
    while box and page.tag[box] != TAG["article"]:
        box = page.parent[box]
    # A teaser is a heading that links to another page, with a few lines under it.
    links = blocks.heading & (blocks.linked > 0.9 * blocks.size) & ~blocks.marked(Mark.LOCAL_LINK)
    teasers = blocks.high[box] + links[blocks.high[box] :].nonzero()[0]
    if len(teasers) > 2 and blocks.before[teasers[-1]] - blocks.before[teasers[0]] < _SUMMARY * len(teasers):
        rail = page.owner[teasers[0]]
        while blocks.low[page.parent[rail]] > blocks.title:
            rail = page.parent[rail]
        found[blocks.low[rail] : blocks.high[page.parent[rail]]] = True
    return found
