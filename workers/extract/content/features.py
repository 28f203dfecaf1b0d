"""What the model sees of a page: numbers for each block, the words of element names, and which blocks are related."""

from typing import Any, NamedTuple

import numpy as np

from workers.extract.content.blocks import Blocks, Groups
from workers.extract.content.characters import COLON, ENDINGS
from workers.extract.content.marks import MARK_COUNT, Mark
from workers.extract.content.outline import TAG, Array, running

_WINDOW = 6  # Blocks.
_ANCESTORS = 4
_OFFSETS = np.array([[-1, 1, -_WINDOW, 1], [0, 2, 0, _WINDOW + 1]])[..., None]
_ENDINGS = np.eye(len(ENDINGS), dtype=np.float32)[:, 1:]
_STYLED = np.array([Mark.STRONG, Mark.ITALIC, Mark.TIME, Mark.AUTHOR, Mark.META])
_NEAR_SPANS = np.array([0, 1, 2, 4, 5, 11, 13, 14])  # Four ancestors, the section, what follows, the groups.
_SIZES = np.array([40, 150, 500], np.float32)  # Letters of a label, a sentence and a paragraph.


class Features(NamedTuple):
    """Arrays for prediction, and tensors for training."""

    numbers: Any  # Blocks by measures of each, of its position and of its spans.
    words: Any  # The words of all names, by their numbers in the vocabulary.
    name_spans: Any  # Name n is words[name_spans[0, n]:name_spans[1, n]]. One more span holds all of the page's.
    name_scale: Any
    name: Any  # Of each element.
    tag: Any
    influence: Any  # How much an element's name says about what it holds.
    jumps: Any  # Each element's 1st, 2nd, 4th... ancestor.
    inner: Any  # The element around each block's first text.
    page_names: Any  # For each block: the name that holds the page's declared types, and that with all its words.
    order: Any  # The blocks in document order, then by style, then by path.
    weight: Any  # Of each place in `order`.
    spans: Any  # The blocks related to block b are order[spans[0, b, s]:spans[1, b, s]], for each kind of span s.
    span_scale: Any


def features(blocks: Blocks) -> Features:
    page, count = blocks.page, len(blocks.place)
    ancestors = _ancestors(blocks)
    spans = _spans(blocks, ancestors)
    order = np.concatenate((blocks.place, blocks.same_style.order, blocks.same_path.order))
    weight = np.sqrt(blocks.size)[order]
    starts, words = blocks.name_starts, blocks.words
    name_spans = np.zeros((2, len(starts) + 1), np.intp)
    name_spans[0, :-1], name_spans[1, :-2], name_spans[1, -2:] = starts, starts[1:], len(words)
    name_scale = (name_spans[1] - name_spans[0]).astype(np.float32) ** -0.5
    name_scale[-1] *= name_scale[-1] * 8
    page_names = np.zeros((count, 2), np.intp)
    page_names[:, 1] = len(starts)
    influence = (1 - blocks.share * blocks.share * 0.8).astype(np.float32)
    influence[0] = 0
    return Features(
        numbers=_numbers(blocks, ancestors, spans, order),
        words=words,
        name_spans=name_spans,
        name_scale=name_scale[:, None],
        name=page.name,
        tag=page.tag,
        influence=influence[:, None],
        jumps=page.jumps,
        inner=page.holder[page.edges[:-1]],
        page_names=page_names,
        order=order,
        weight=weight[:, None],
        spans=spans,
        span_scale=1 / (_totals(weight, spans)[..., None] + 0.5),
    )


def _ancestors(blocks: Blocks) -> Array:
    """For each block: ever larger ancestors, and last its branch off the trunk that holds most of the prose."""
    page = blocks.page
    held, prose = blocks.high - blocks.low, running(blocks.prose + blocks.size * 0.1)
    on_trunk = prose[blocks.high] - prose[blocks.low] > prose[-1] / 2
    # The outermost element with the same blocks, and the nearest whose parent is on the trunk.
    elements = np.arange(len(held))
    outermost = page.inherit(elements * (held[page.parent] > held), np.maximum)
    branch = page.inherit(elements * on_trunk[page.parent], np.maximum)
    larger = page.parent[outermost]
    found = np.empty((_ANCESTORS + 1, len(page.owner)), np.intp)
    found[0] = np.where(held[page.owner] > 1, page.owner, larger[page.owner])
    for level in range(1, _ANCESTORS):
        found[level] = larger[found[level - 1]]
    found[-1] = branch[page.owner]
    return found


def _spans(blocks: Blocks, ancestors: Array) -> Array:
    """Each block's ancestors, its section, the way from the title, its neighbours, the page, and its two groups."""
    place, count, level = blocks.place, len(blocks.place), len(ancestors)
    spans = np.empty((2, level + 10, count), np.intp)
    low, high = spans
    low[:level], high[:level] = blocks.low[ancestors], blocks.high[ancestors]
    headings = np.concatenate(([0], blocks.heading.nonzero()[0], [count]))
    section = blocks.heading.cumsum()
    low[level], high[level] = headings[section], headings[section + 1]
    low[level + 1], high[level + 1] = low[level], low[level] + 1
    low[level + 2], high[level + 2] = np.minimum(place, blocks.title), np.maximum(place, blocks.title)
    spans[:, level + 3 : level + 7] = np.minimum(np.maximum(place + _OFFSETS, 0), count)
    low[-3], high[-3] = 0, count
    low[-2], high[-2] = blocks.same_style.low + count, blocks.same_style.high + count
    low[-1], high[-1] = blocks.same_path.low + 2 * count, blocks.same_path.high + 2 * count
    return np.ascontiguousarray(spans.transpose(0, 2, 1))


def _totals(values: Array, spans: Array) -> Array:
    ends = running(values).take(spans)
    totals: Array = (ends[1] - ends[0]).astype(np.float32)
    return totals


def _numbers(blocks: Blocks, ancestors: Array, spans: Array, order: Array) -> Array:
    """The marks come last, and training relies on that."""
    page, text, size, place = blocks.page, blocks.characters, blocks.size, blocks.place
    firsts, lasts, total = page.edges[:-1], page.edges[1:] - 1, float(blocks.before[-1])
    copies = Groups(np.add.reduceat(text.digest, firsts))
    images = running(page.tag == TAG["img"])
    prose = running(blocks.prose)
    prose = prose[:-1] / (prose[-1] + 1)
    holds_title = (blocks.low <= blocks.title) & (blocks.title < blocks.high)
    shared_depth = page.inherit(blocks.depth * holds_title, np.maximum)[page.owner]
    counts, span_sizes = spans[1] - spans[0], _totals(size[order], spans)
    magnitudes = [
        size,
        blocks.linked,
        page.edges[1:] - firsts,
        copies.high - copies.low,
        blocks.depth[page.owner] - shared_depth,
        shared_depth[blocks.title] - shared_depth,
        *(images[page.after[ancestors[:3]]] - images[ancestors[:3]]),
    ]
    shares = [
        blocks.linked / size,
        blocks.linked > 0,
        blocks.linked > 0.95 * size,
        blocks.text_marks[lasts] & Mark.LINK,
        (text.ending[firsts] == COLON) & (lasts > firsts),  # A label, as in "Read also: ...".
        text.opens_with_sign[firsts],
        text.opens_in_lower_case[firsts],
        blocks.prose > 0,
        copies.order[copies.low] != place,
        place > blocks.title,
        place == blocks.title,
        place == _described(blocks),
        np.logical_or.reduceat(text.is_price, firsts),
        blocks.before[:-1] / total,
        prose,
        prose - prose[blocks.title],
        *((place - blocks.low[ancestors[::4]]) / (counts.T[:5:4] + 0.01)),
    ]
    logarithms = np.concatenate((np.array(magnitudes, np.float32).T, counts, span_sizes), axis=1, dtype=np.float32)
    by_text = np.concatenate((text.counts[:, 1:], (blocks.text_marks[:, None] & _STYLED != 0) * text.counts[:, :1]), 1)
    parts: tuple[Array, ...] = (
        np.log1p(np.abs(logarithms)) * 0.25,
        np.array(shares, np.float32).T,
        span_sizes / total,
        *_makeup(blocks, spans.take(_NEAR_SPANS, 2), span_sizes.take(_NEAR_SPANS, 1), order),
        np.minimum(size[:, None] / _SIZES, 1),
        np.minimum(np.add.reduceat(by_text, firsts) / size[:, None], 1) ** 0.5,
        _ENDINGS.take(text.ending[lasts], 0),
        np.unpackbits(np.bitwise_or.reduceat(text.signs, firsts)[:, None], 1),
        np.unpackbits(blocks.marks.astype("<i8").view(np.uint8).reshape(-1, 8), 1, MARK_COUNT, "little"),
    )
    return np.concatenate(parts, axis=1, dtype=np.float32)


def _makeup(blocks: Blocks, spans: Array, sizes: Array, order: Array) -> tuple[Array, ...]:
    """Each span's shares of links and of prose, and its linked headings, which give a rail of teasers away."""
    teasers = blocks.heading & (blocks.linked > blocks.size / 2)
    links, prose, headings = (_totals(each[order], spans) for each in (blocks.linked, blocks.prose, teasers))
    return np.sqrt(links / (sizes + 1)), np.sqrt(np.abs(prose) / (sizes + 1)), np.log1p(headings) * 0.5


def _described(blocks: Blocks) -> int:
    """The block that the page's description quotes, or -1."""
    opening = blocks.page.description[:30]
    at = blocks.characters.joined.find(opening) if len(opening) == 30 else -1
    return -1 if at < 0 else int(blocks.page.block[blocks.characters.ends.searchsorted(at, "right")])
