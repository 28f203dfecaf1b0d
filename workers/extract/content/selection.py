"""From each block's chance to a selection that reads as a whole."""

from collections import Counter

import numpy as np

from workers.extract.content.blocks import Blocks, group_mean
from workers.extract.content.characters import FULL_STOP
from workers.extract.content.marks import MARKS
from workers.extract.content.model import Prediction
from workers.extract.content.outline import TAG, TAGS, Array, running

_CUT = 0.47
_UNLIKELY = 0.1
_SIMPLE_PAGE = 40  # Blocks. The model has met few pages as bare as this, so more of them is kept.
_LIKELY_KIND = 0.4
_AUTHOR_LINE = 50  # Letters.
_BYLINE = 100
_BYLINE_DISTANCE = 5  # Blocks from the title.
_AUTHOR_STYLES = 20
_BOILERPLATE = (
    *("nav", "aside", "footer", "menu", "foot", "side", "related", "share", "offer", "overlay", "contents"),
    "reply form",
)
_IS_UNIT = np.isin(TAGS, ("table", "ul", "ol", "dl", "pre"))


def select(blocks: Blocks, prediction: Prediction, *, comments: bool) -> Array:
    """Which blocks stay."""
    units, kinds = _units(blocks), prediction.kinds
    chance = group_mean(units, prediction.chance, blocks.size)
    keep = chance >= _threshold(blocks, chance)
    simple, is_forum = len(keep) <= _SIMPLE_PAGE, kinds["forum"] > _LIKELY_KIND
    if kinds["documentation"] > _LIKELY_KIND or _shows_code(blocks, keep):
        keep |= _unmarked(blocks, _container(blocks, keep, simple=simple), keep)
    elif simple:
        container = _container(blocks, keep, simple=True)
        keep |= _unmarked(blocks, container, keep) & ((chance > _UNLIKELY) | _is_sentence(blocks))
        keep |= _like_kept_sections(blocks, container, keep)
    if simple or is_forum:
        keep |= _thread(blocks, keep)
    keep |= _exhibits(blocks, keep)
    keep = group_mean(units, keep, blocks.size) > 0.4
    if (comments or not is_forum) and (section := _comments(blocks, keep)) is not None:
        keep = keep & ~section | (section & _is_said(blocks) if comments else False)
    kept: Array = keep | _headings(blocks, keep) | _byline(blocks)
    return kept


def _threshold(blocks: Blocks, chance: Array) -> float:
    """A block adds to the expected F1 if its chance is above about half of the best F1 that can be expected."""
    order = (-chance).argsort()
    masses = (chance * blocks.size)[order].cumsum()
    return float(min(_CUT * (2 * masses / (blocks.size[order].cumsum() + masses[-1])).max(), chance[order[0]]))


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
    return bool(np.count_nonzero(blocks.marked("pre") & keep)) and not blocks.marked("comments", "author").any()


def _is_sentence(blocks: Blocks) -> Array:
    ends_in_stop = blocks.characters.ending[blocks.page.edges[1:] - 1] == FULL_STOP
    found: Array = ends_in_stop & (blocks.linked < blocks.size / 2)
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
    marked = blocks.marked(*_BOILERPLATE, "comments", "form", "tags", but=blocks.element_marks[container])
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


def _thread(blocks: Blocks, keep: Array) -> Array:
    """Every post and its author, where the opening post is signed in the same way as the replies."""
    signed = blocks.marked("author") & (blocks.size < _AUTHOR_LINE) & ~blocks.marked(*_BOILERPLATE, "quotation")
    prose, styles, paths = running(blocks.prose * keep), blocks.same_style.low, blocks.same_path.low
    best, authors = 0, blocks.place[:0]
    for style in np.flatnonzero(np.bincount(styles[signed]) > 1)[:_AUTHOR_STYLES]:
        lines = np.flatnonzero(signed & (styles == style))
        # The author's line is the one that heads the most posts, and is a link if any is.
        score = int(2 * np.count_nonzero(np.diff(prose[np.append(lines, -1)])) + (blocks.linked[lines] > 0).all())
        if prose[lines[0]] < prose[-1] / 4 and score > best:
            best, authors = score, lines
    found = np.zeros_like(keep)
    if len(authors):
        found[authors] = True
        posts = np.bincount(paths, blocks.prose * keep * (blocks.place > authors[0])).argmax()
        found |= (paths == posts) & ~blocks.marked(*_BOILERPLATE)
    return found


def _comments(blocks: Blocks, keep: Array) -> Array | None:
    """The blocks of readers' comments, if they follow a text of the page's own."""
    section = blocks.marked("comments")
    if not np.count_nonzero(section):
        return None
    section &= running(blocks.prose * (keep & ~section))[:-1] > 0
    # A manual may have a section that is called "comments". Readers' comments are several, or signed, or have a form.
    is_marked = blocks.own_marks & MARKS["comments"] != 0
    is_signed = section & blocks.marked("author", "meta", "time", "form", "reply form")
    is_nested = is_marked & (blocks.element_marks[blocks.page.parent] & MARKS["comments"] != 0)
    styles = blocks.page.style[is_marked & (blocks.page.tag != TAG["section"])]
    return section if is_signed.any() or is_nested.any() or len(set(styles.tolist())) < len(styles) else None


def _is_said(blocks: Blocks) -> Array:
    """In a comment section: what readers wrote and who they are, without the reply form and the buttons."""
    is_link = (blocks.linked > 0.9 * blocks.size) & ~blocks.marked("author", "meta", "time", "p")
    said: Array = ~(is_link | blocks.marked("form", "reply form", "control", "menu", "nav"))
    return said


def _exhibits(blocks: Blocks, keep: Array) -> Array:
    """Tables amid kept text, and code and captions next to it."""
    beside_text = blocks.marked("pre") | blocks.marked("figure", "caption") & (blocks.linked < blocks.size / 2)
    exhibit = (beside_text | blocks.marked("table")) & ~blocks.marked(*_BOILERPLATE, "comments", "card")
    others = (~exhibit).nonzero()[0]
    kept, at = np.concatenate(([False], keep[others], [False])), others.searchsorted(blocks.place)
    before, after = kept[at], kept[at + 1]
    found: Array = exhibit & (before & after | beside_text & (before | after))
    return found


def _headings(blocks: Blocks, keep: Array) -> Array:
    """The headings right above kept text, and the page's own title."""
    texts = np.concatenate(((~blocks.heading).nonzero()[0], [0]))
    under = texts[texts[:-1].searchsorted(blocks.place)]
    found: Array = (under > blocks.place) & (under <= blocks.place + 2) & keep[under] & ~blocks.marked(*_BOILERPLATE)
    if headline := blocks.page.headline:
        found[blocks.low[headline] : blocks.high[headline]] = True
    else:
        found[blocks.title] |= bool(blocks.marks[blocks.title] & MARKS["h1"])
    return found


def _byline(blocks: Blocks) -> Array:
    """The first line beside the title that is marked as naming the author."""
    found = np.zeros(len(blocks.place), bool)
    first = max(0, blocks.title - 2)
    edges = blocks.page.edges[first : blocks.title + _BYLINE_DISTANCE + 2]
    marks = np.bitwise_or.reduceat(blocks.text_marks[: edges[-1]], edges[:-1]).tolist()
    for place, mark in enumerate(marks, first):
        is_own = not mark & ~blocks.marks[blocks.title] & sum(map(MARKS.__getitem__, _BOILERPLATE))
        if mark & (MARKS["byline"] | MARKS["author"]) and is_own and blocks.size[place] < _BYLINE:
            found[place] = True
            if blocks.size[place] > 5:  # More than a "By" in a box of its own.
                break
    return found
