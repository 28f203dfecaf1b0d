"""From each block's chance to a choice that reads as a whole."""

import numpy as np

from workers.extract.content.blocks import Blocks, running
from workers.extract.content.model import Judgement
from workers.extract.content.outline import Array

_CUT = 0.45
_SIMPLE_PAGE = 40  # Blocks.
_CHROME = ("nav", "aside", "footer", "menu", "foot", "side", "related", "share", "offer", "overlay", "contents")
_AUTHOR_LINE = 50  # Letters.
OFF: set[str] = set()


def decide(blocks: Blocks, judgement: Judgement) -> Array:
    """Which blocks stay."""
    chance, kinds = judgement
    units = _units(blocks)
    if "units" not in OFF:
        chance = _pooled(blocks, units, chance)
    keep = chance >= _threshold(blocks, chance)
    if "simple" not in OFF and len(keep) <= _SIMPLE_PAGE:
        keep |= _unmarked(blocks, chance, keep, whole=True)
    elif "ref" not in OFF and kinds["documentation"] > 0.3:
        keep |= _unmarked(blocks, chance, keep, whole=False)
    if "thread" not in OFF and (kinds["forum"] > 0.3 or len(keep) <= _SIMPLE_PAGE):
        keep |= _thread(blocks, keep)
    if "exhibits" not in OFF:
        keep |= _exhibits(blocks, keep)
    if "units" not in OFF:
        keep = _pooled(blocks, units, keep) >= 0.5
    return _with_headings(blocks, keep) if "headings" not in OFF else keep


def _threshold(blocks: Blocks, chance: Array) -> float:
    """A block adds to the expected F1 if its chance is above about half of the best F1 that can be expected."""
    order = np.argsort(-chance)
    masses = (chance * blocks.size)[order].cumsum()
    return float(min(_CUT * (2 * masses / (blocks.size[order].cumsum() + masses[-1])).max(), chance.max()))


def _units(blocks: Blocks) -> Array:
    """For each block, the first block of the table, list or code that it stays or goes with."""
    page = blocks.page
    headings, sizes = running(blocks.heading), running(blocks.size)
    units, reached = blocks.place.copy(), 0
    for here in [at for at, tag in enumerate(page.tags) if tag in ("table", "ul", "ol", "dl", "pre")]:
        low, high = blocks.low[here], blocks.high[here]
        if here < reached or high - low < 2:
            continue
        # Tables and lists also lay out whole pages, threads and grids of cards. Those have boxes inside their items.
        owners = [page.tags[each] for each in page.owner[low:high].tolist()]
        if page.tags[here] == "pre" or (headings[high] == headings[low] and owners.count("div") <= len(owners) / 4):
            units[low:high], reached = low, page.after[here]
    return units


def _pooled(blocks: Blocks, units: Array, values: Array) -> Array:
    means: Array = np.bincount(units, values * blocks.size)[units] / np.bincount(units, blocks.size)[units]
    return means


def _unmarked(blocks: Blocks, chance: Array, keep: Array, *, whole: bool) -> Array:
    """What stands in the content's container, and has no sign of being boilerplate."""
    kept = np.flatnonzero(keep)
    if whole:
        first, last = min(kept[0], blocks.title) if blocks.heading[blocks.title] else kept[0], kept[-1]
        container = np.flatnonzero((blocks.low <= first) & (blocks.high > last) & (blocks.high - blocks.low > 1))
        first, end = first, blocks.high[container[-1] if len(container) else 0]
    else:
        best = blocks.fit(chance).argmax()
        first, end = blocks.low[best], blocks.high[best]
    inside: Array = (blocks.place >= first) & (blocks.place < end) & ~blocks.marked(*_CHROME, "comments", "form")
    return inside


def _thread(blocks: Blocks, keep: Array) -> Array:
    """Every post and its author, where the opening post is signed in the same way as the replies."""
    signed = blocks.marked("author") & (blocks.size < _AUTHOR_LINE) & ~blocks.marked(*_CHROME, "quotation")
    prose = running(blocks.prose * keep)
    best, authors = 0, blocks.place[:0]
    for sort in np.flatnonzero(np.bincount(blocks.sort[signed]) > 1)[:20]:
        lines = np.flatnonzero(signed & (blocks.sort == sort))
        posts = np.count_nonzero(np.diff(prose[np.append(lines, -1)])) * 2 + (blocks.linked[lines] > 0).all()
        if prose[lines[0]] < prose[-1] / 4 and posts > best:
            best, authors = posts, lines
    found = np.zeros_like(keep)
    if len(authors):
        found[authors] = True
        posts = np.bincount(blocks.kin, blocks.prose * keep * (blocks.place > authors[0])).argmax()
        found |= (blocks.kin == posts) & ~blocks.marked(*_CHROME)
    return found


def _exhibits(blocks: Blocks, keep: Array) -> Array:
    """Code, tables and figures that follow or lead into kept text."""
    exhibit = blocks.marked("pre", "table", "figure") & ~blocks.marked(*_CHROME, "comments")
    exhibit &= blocks.linked < blocks.size / 2 + blocks.marked("table") * blocks.size
    plain = np.flatnonzero(~exhibit)
    beside = np.concatenate(([False], keep[plain], [False]))
    at = plain.searchsorted(blocks.place)
    found: Array = exhibit & (beside[at] & beside[at + 1] | blocks.marked("pre") & (beside[at] | beside[at + 1]))
    return found


def _with_headings(blocks: Blocks, keep: Array) -> Array:
    """A heading stays if the text right under it does, and the page's own title always stays."""
    text = np.flatnonzero(~blocks.heading)
    under = np.append(text, 0)[text.searchsorted(blocks.place)]
    leads = blocks.heading & (under > blocks.place) & keep[under] & ~blocks.marked(*_CHROME)
    keep = keep | leads & (under - blocks.place <= 2)
    if "title" not in OFF:
        keep[blocks.title] |= (
            blocks.marked("h1")[blocks.title] or (blocks.heading[blocks.title] and blocks.in_title[blocks.title] > 0.7)
        )
    return keep
