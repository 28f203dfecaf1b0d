"""From each block's chance to a selection that reads as a whole."""

from collections import Counter

import numpy as np

from workers.extract.content import discussions
from workers.extract.content.blocks import Blocks, group_mean
from workers.extract.content.characters import FULL_STOP
from workers.extract.content.marks import BOILERPLATE, Mark
from workers.extract.content.model import Prediction
from workers.extract.content.outline import TAG, TAGS, Array, running
from workers.extract.content.teasers import around_article

# Articles have clear edges and gain from a strict cut. Shops and listings lose more by what is missed.
_CUT, _ARTICLE_CUT = 0.38, 0.5
_UNLIKELY, _LIKELY = 0.1, 0.4
_SIMPLE_BLOCKS = _SIMPLE_LINKS = 40  # The model has met few pages as bare as this, so more of them is kept.
_BYLINE_LETTERS = 100
_BYLINE_DISTANCE = 5  # Blocks from the title.
_IS_UNIT = np.isin(TAGS, ("table", "ul", "ol", "dl", "pre"))


def select(blocks: Blocks, prediction: Prediction, *, comments: bool) -> Array:
    """Which blocks stay."""
    units, kinds = _units(blocks), prediction.kinds
    chance = group_mean(units, prediction.chance, blocks.size)
    keep = chance >= _threshold(blocks, chance, _CUT + (_ARTICLE_CUT - _CUT) * kinds["article"])
    is_short, is_forum = len(keep) <= _SIMPLE_BLOCKS, kinds["forum"] > _LIKELY
    simple = is_short and blocks.page.links <= _SIMPLE_LINKS
    if kinds["documentation"] > _LIKELY or _shows_code(blocks, keep):
        keep |= _unmarked(blocks, _container(blocks, keep, simple=simple), keep)
    elif simple:
        container = _container(blocks, keep, simple=True)
        keep |= _unmarked(blocks, container, keep) & ((chance > _UNLIKELY) | _is_text(blocks))
        keep |= _like_kept_sections(blocks, container, keep)
    if (is_short or is_forum) and blocks.has(Mark.AUTHOR):
        keep |= discussions.posts(blocks, keep)
    if blocks.has(Mark.PRE | Mark.TABLE | Mark.FIGURE | Mark.CAPTION):
        keep |= _tables_and_figures(blocks, keep)
    keep = group_mean(units, keep, blocks.size) > 0.4
    if not is_forum and (simple or kinds["article"] > _UNLIKELY or blocks.has(Mark.BYLINE)):
        keep &= ~around_article(blocks, keep, chance)
    if blocks.has(Mark.COMMENTS):
        keep = discussions.settle_comments(blocks, keep, kinds["forum"], wanted=comments)
    keep |= _headings(blocks, keep)
    keep[_byline(blocks)] = True
    return keep


def _threshold(blocks: Blocks, chance: Array, cut: float) -> float:
    """A block adds to the expected F1 if its chance is over a share, `cut`, of the best F1 that can be expected."""
    order = (-chance).argsort()
    masses = (chance * blocks.size)[order].cumsum()
    return float(min(cut * (2 * masses / (blocks.size[order].cumsum() + masses[-1])).max(), chance[order[0]]))


def _units(blocks: Blocks) -> Array:
    """For each block, the first block of the table, list or code that it stays or goes with."""
    page = blocks.page
    lists = (_IS_UNIT[page.tag] & (blocks.high - blocks.low > 1)).nonzero()[0]
    low, high = blocks.low[lists], blocks.high[lists]
    headings, boxes = running(blocks.heading), running(page.tag[page.owner] == TAG["div"])
    # Tables and lists also lay out whole pages, threads and grids of cards. Those have boxes inside their items.
    is_whole = (headings[high] == headings[low]) & (boxes[high] - boxes[low] <= (high - low) / 4)
    units, reached = blocks.place.copy(), 0
    for start, stop in zip(low[is_whole].tolist(), high[is_whole].tolist(), strict=True):
        if start >= reached:
            units[start:stop], reached = start, stop
    return units


def _shows_code(blocks: Blocks, keep: Array) -> bool:
    """Whether the page shows code, as a manual does, and has no readers' posts."""
    return (
        blocks.has(Mark.PRE)
        and not blocks.has(Mark.COMMENTS | Mark.AUTHOR)
        and bool(keep[blocks.marked(Mark.PRE)].any())
    )


def _is_text(blocks: Blocks) -> Array:
    """Sentences and list items that are not mostly links."""
    ends_in_stop = blocks.characters.ending[blocks.page.edges[1:] - 1] == FULL_STOP
    found: Array = (ends_in_stop | blocks.marked(Mark.ITEM)) & (blocks.linked < blocks.size / 2)
    return found


def _container(blocks: Blocks, keep: Array, *, simple: bool) -> int:
    """The element that holds the content."""
    if not simple:
        return int(blocks.expected_f1(keep).argmax())
    first = _first(blocks, keep)
    around = ((blocks.low <= first) & (blocks.high > max(keep.nonzero()[0][-1], first + 1))).nonzero()[0]
    return int(around[-1]) if len(around) else 0


def _first(blocks: Blocks, keep: Array) -> int:
    """The first kept block, or the title above it."""
    first = int(keep.argmax())
    return min(first, blocks.title) if blocks.heading[blocks.title] else first


def _unmarked(blocks: Blocks, container: int, keep: Array) -> Array:
    """All that stands in the container, from the title on, and has no mark of boilerplate."""
    inside = (blocks.place >= blocks.low[container]) & (blocks.place < blocks.high[container])
    inside &= (blocks.place >= _first(blocks, keep)) | blocks.heading
    # A mark on the container itself, or around it, is on the content too.
    marked = blocks.marked(BOILERPLATE | Mark.COMMENTS | Mark.FORM | Mark.TAGS, but=blocks.element_marks[container])
    found: Array = inside & ~marked
    return found


def _like_kept_sections(blocks: Blocks, container: int, keep: Array) -> Array:
    """Sections with the same classes as two that are kept. Their ids, such as `share-a-boat`, are only their titles."""
    page, found = blocks.page, np.zeros_like(keep)
    has_class = page.style >= len(TAGS)
    sections = ((page.parent == container) & has_class & (blocks.high > blocks.low + 1)).nonzero()[0].tolist()
    kept = Counter(page.style[each] for each in sections if keep[blocks.low[each] : blocks.high[each]].all())
    for each in sections:
        if kept[page.style[each]] > 1:
            found[blocks.low[each] : blocks.high[each]] = True
    found &= blocks.linked < blocks.size / 2
    return found


def _tables_and_figures(blocks: Blocks, keep: Array) -> Array:
    """Tables amid kept text, and code and captions next to it."""
    is_caption = blocks.marked(Mark.FIGURE | Mark.CAPTION) & (blocks.linked < blocks.size / 2)
    beside_text = blocks.marked(Mark.PRE) | is_caption
    inset = (beside_text | blocks.marked(Mark.TABLE)) & ~blocks.marked(BOILERPLATE | Mark.COMMENTS | Mark.CARD)
    others = (~inset).nonzero()[0]
    kept, at = np.concatenate(([False], keep[others], [False])), others.searchsorted(blocks.place)
    before, after = kept[at], kept[at + 1]
    found: Array = inset & (before & after | beside_text & (before | after))
    return found


def _headings(blocks: Blocks, keep: Array) -> Array:
    """The headings right above kept text, and the page's own title."""
    texts = np.concatenate(((~blocks.heading).nonzero()[0], [0]))
    under = texts[texts[:-1].searchsorted(blocks.place)]
    found: Array = (under > blocks.place) & (under <= blocks.place + 2) & keep[under] & ~blocks.marked(BOILERPLATE)
    if headline := blocks.page.headline:
        found[blocks.low[headline] : blocks.high[headline]] = True
    else:
        found[blocks.title] |= bool(blocks.marks[blocks.title] & Mark.H1)
    return found


def _byline(blocks: Blocks) -> list[int]:
    """The first line beside the title that is marked as naming the author."""
    first = max(0, blocks.title - 2)
    edges = blocks.page.edges[first : blocks.title + _BYLINE_DISTANCE + 2]
    marks = np.bitwise_or.reduceat(blocks.text_marks[: edges[-1]], edges[:-1]).tolist()
    found, elsewhere = [], BOILERPLATE & ~int(blocks.marks[blocks.title])
    for place, mark in enumerate(marks, first):
        if mark & (Mark.BYLINE | Mark.AUTHOR) and not mark & elsewhere and blocks.size[place] < _BYLINE_LETTERS:
            found.append(place)
            if blocks.size[place] > 5:  # More than a "By" in a box of its own.
                break
    return found
