"""From each block's chance to a choice that reads as a whole."""

import numpy as np

from workers.extract.content.blocks import Blocks, group_mean, running
from workers.extract.content.model import Judgement
from workers.extract.content.outline import Array

_CUT = 0.47
_SIMPLE_PAGE = 40  # Blocks. The model has met few pages as bare as this, so they get the benefit of the doubt.
_LIKELY_KIND = 0.3
_AUTHOR_LINE = 50  # Letters.
_AUTHOR_SORTS = 20
_CHROME = ("nav", "aside", "footer", "menu", "foot", "side", "related", "share", "offer", "overlay", "contents")


def decide(blocks: Blocks, judgement: Judgement) -> Array:
    """Which blocks stay."""
    units, kinds = _units(blocks), judgement.kinds
    chance = group_mean(units, judgement.chance, blocks.size)
    keep = chance >= _threshold(blocks, chance)
    simple = len(keep) <= _SIMPLE_PAGE
    if simple or kinds["documentation"] > _LIKELY_KIND or _is_reference(blocks, keep):
        keep |= _body(blocks, keep, simple=simple)
    if simple or kinds["forum"] > _LIKELY_KIND:
        keep |= _thread(blocks, keep)
    keep |= _exhibits(blocks, keep)
    keep = group_mean(units, keep, blocks.size) > 0.4
    kept: Array = keep | _headings(blocks, keep)
    return kept


def _threshold(blocks: Blocks, chance: Array) -> float:
    """A block adds to the expected F1 if its chance is above about half of the best F1 that can be expected."""
    order = np.argsort(-chance)
    masses = (chance * blocks.size)[order].cumsum()
    return float(min(_CUT * (2 * masses / (blocks.size[order].cumsum() + masses[-1])).max(), chance.max()))


def _units(blocks: Blocks) -> Array:
    """For each block, the first block of the table, list or code that it stays or goes with."""
    page = blocks.page
    headings, boxes = running(np.array([blocks.heading, [page.tags[each] == "div" for each in page.owner.tolist()]]))
    units, reached = blocks.place.copy(), 0
    for here in [at for at, tag in enumerate(page.tags) if tag in ("table", "ul", "ol", "dl", "pre")]:
        low, high = blocks.low[here], blocks.high[here]
        if here < reached or high - low < 2:
            continue
        # Tables and lists also lay out whole pages, threads and grids of cards. Those have boxes inside their items.
        if page.tags[here] == "pre" or (
            headings[high] == headings[low] and boxes[high] - boxes[low] <= (high - low) / 4
        ):
            units[low:high], reached = low, page.after[here]
    return units


def _is_reference(blocks: Blocks, keep: Array) -> bool:
    """Whether the page shows code, as a manual does, and has no readers' posts."""
    return bool((blocks.marked("pre") & keep).any() and not blocks.marked("comments", "author").any())


def _body(blocks: Blocks, keep: Array, *, simple: bool) -> Array:
    """All that stands in the content's container, from the title on, and has no mark of boilerplate."""
    kept = np.flatnonzero(keep)
    first = min(kept[0], blocks.title) if blocks.heading[blocks.title] else kept[0]
    if simple:
        around = np.flatnonzero((blocks.low <= first) & (blocks.high > max(kept[-1], first + 1)))
        container = around[-1] if len(around) else 0
    else:
        container = blocks.fit(keep).argmax()
    inside = (blocks.place >= blocks.low[container]) & (blocks.place < blocks.high[container])
    inside &= (blocks.place >= first) | blocks.heading
    # A mark on the container itself, or around it, is on the content too.
    body: Array = inside & ~blocks.marked(*_CHROME, "comments", "form", but=blocks.element_marks[container])
    return body


def _thread(blocks: Blocks, keep: Array) -> Array:
    """Every post and its author, where the opening post is signed in the same way as the replies."""
    signed = blocks.marked("author") & (blocks.size < _AUTHOR_LINE) & ~blocks.marked(*_CHROME, "quotation")
    prose = running(blocks.prose * keep)
    best, authors = 0, blocks.place[:0]
    for sort in np.flatnonzero(np.bincount(blocks.sort[signed]) > 1)[:_AUTHOR_SORTS]:
        lines = np.flatnonzero(signed & (blocks.sort == sort))
        # The author's line is the one that heads the most posts, and is a link if any is.
        score = 2 * np.count_nonzero(np.diff(prose[np.append(lines, -1)])) + (blocks.linked[lines] > 0).all()
        if prose[lines[0]] < prose[-1] / 4 and score > best:
            best, authors = score, lines
    found = np.zeros_like(keep)
    if len(authors):
        found[authors] = True
        posts = np.bincount(blocks.kin, blocks.prose * keep * (blocks.place > authors[0])).argmax()
        found |= (blocks.kin == posts) & ~blocks.marked(*_CHROME)
    return found


def _exhibits(blocks: Blocks, keep: Array) -> Array:
    """Tables amid kept text, and code and figures next to it."""
    exhibit = blocks.marked("pre", "table") | blocks.marked("figure") & (blocks.linked < blocks.size / 2)
    exhibit &= ~blocks.marked(*_CHROME, "comments")
    others = np.flatnonzero(~exhibit)
    kept, at = np.concatenate(([False], keep[others], [False])), others.searchsorted(blocks.place)
    before, after = kept[at], kept[at + 1]
    found: Array = exhibit & (before & after | blocks.marked("pre", "figure") & (before | after))
    return found


def _headings(blocks: Blocks, keep: Array) -> Array:
    """The headings right above kept text, and the page's own title."""
    texts = np.flatnonzero(~blocks.heading)
    under = np.append(texts, 0)[texts.searchsorted(blocks.place)]
    found: Array = (under > blocks.place) & (under <= blocks.place + 2) & keep[under] & ~blocks.marked(*_CHROME)
    title = blocks.title
    found[title] |= blocks.marked("h1")[title] or (blocks.heading[title] and blocks.in_title[title] > 0.7)
    return found
