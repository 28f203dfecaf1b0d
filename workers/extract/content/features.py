"""What the model sees. Every matrix has a row for each feature and a column for each block."""

import numpy as np

from workers.extract.content.blocks import Blocks, group, group_mean, running
from workers.extract.content.marks import MARKS
from workers.extract.content.outline import Array

_BOXES = {tag: code for code, tag in enumerate(("p", "li", "td", "th", "h6", "h5", "h4", "h3", "h2", "h1", "div"))}
_MARK_BITS = np.array(list(MARKS.values()))[:, None]
_ENDINGS = np.array([MARKS[mark] for mark in ("comments", "related", "share", "author", "offer")])[:, None]
_PARTS = np.array([MARKS[mark] for mark in ("main", "article", "comments", "post", "product", "body", "card")])[:, None]
_FAR = 999


def _rows(*parts: Array) -> Array:
    return np.concatenate([part if part.ndim == 2 else part[None] for part in parts], dtype=np.float32)


def _for_all(blocks: Blocks, *values: float) -> Array:
    return np.broadcast_to(np.array(values, np.float32)[:, None], (len(values), len(blocks.place)))


def _near(blocks: Blocks, *steps: int) -> Array:
    places: Array = np.minimum(np.maximum(blocks.place + np.array(steps)[:, None], 0), blocks.place[-1])
    return places


def layout(blocks: Blocks) -> Array:
    """All that needs no learned weights."""
    copy = group(blocks.text.digest)
    return _rows(*_itself(blocks, copy), *_surroundings(blocks, copy), *_position(blocks))


def _itself(blocks: Blocks, copy: Array) -> list[Array]:
    page, text, size = blocks.page, blocks.text, blocks.size
    box = np.array([_BOXES.get(page.tags[each], len(_BOXES)) for each in page.owner.tolist()])
    shape = _rows(size, blocks.linked / size, box, text.ends_sentence, blocks.depth[page.owner])
    return [
        shape,
        shape.take(_near(blocks, -1, 1), 1).reshape(-1, len(size)),
        shape[:3].take(blocks.last_heading, 1),
        _rows(text.stops, text.commas, text.digits, text.capitals, text.symbols, blocks.strong, blocks.local) / size,
        text.cut_short,
        text.ends_in_colon,
        text.currency,
        np.diff(page.edges),
        np.bincount(copy)[copy],
        copy != blocks.place,
        blocks.in_title,
        blocks.in_title[blocks.last_heading],
        text.overlap(page.description),
        blocks.marks & _MARK_BITS > 0,
    ]


def _surroundings(blocks: Blocks, copy: Array) -> list[Array]:
    page, text, size, ancestors = blocks.page, blocks.text, blocks.size, blocks.ancestors
    total, all_prose, priced = size.sum(), blocks.prose.sum() + 1, text.currency > 0
    sums = blocks.over_spans(
        *(size, blocks.prose, blocks.linked, text.stops, (copy != blocks.place) * size),
        *(blocks.heading, priced, text.cut_short, blocks.marked("p")),
    )
    sizes, counts = sums[0] + 1, (blocks.span_high - blocks.span_low).astype(np.float32) + 0.01
    images = running(np.array([tag == "img" for tag in page.tags]))
    siblings = group(page.parent * len(page.parent) + page.style)
    return [
        sizes[:6] / total,
        counts[:6],
        sizes / counts,
        sums[1] / all_prose,
        sums[2] / sizes,
        (sums[3:5, :5:2] / sizes[:5:2]).reshape(-1, len(size)),
        (sums[5:, :5:2] / counts[:5:2]).reshape(-1, len(size)),
        (images[page.after[ancestors]] - images[ancestors]) / counts[:5],
        np.bincount(siblings)[siblings[ancestors[:3]]],
        np.bincount(blocks.sort)[blocks.sort],
        np.bincount(blocks.sort, size)[blocks.sort] / total,
        np.bincount(blocks.kin, blocks.prose)[blocks.kin] / all_prose,
        group_mean(blocks.kin, blocks.linked / size, size),
        _for_all(blocks, total, len(size), all_prose / total, blocks.linked.sum() / total, priced.mean()),
        _for_all(blocks, blocks.marked("h1").sum(), *((blocks.marks & _PARTS > 0) * size).sum(1) / total),
    ]


def _position(blocks: Blocks) -> list[Array]:
    page, place, title = blocks.page, blocks.place, blocks.title
    # How deep each block's path follows the title's.
    shared = page.inherit(((blocks.low <= title) & (title < blocks.high)).astype(np.intp), np.add)[page.owner]
    before = running(np.array([blocks.size, blocks.prose]))
    before = before[:, :-1] / (before[:, -1:] + 1)
    # How much prose lay between the title and the last part that tends to follow the content.
    ended = np.maximum.accumulate((blocks.marks & _ENDINGS > 0) * place, 1)
    return [
        (place - blocks.span_low[:5:4]) / (blocks.span_high - blocks.span_low + 0.01)[:5:4],
        place - title,
        before,
        before - before[:, title, None],
        np.maximum(before[1][ended] - before[1, title], 0),
        shared - shared[title],
        blocks.depth[page.owner] - shared,
    ]


def voice(blocks: Blocks) -> Array:
    """How much each word of an element's name counts: less in a long name, or on a wrapper of the whole page."""
    page = blocks.page
    loudness: Array = (1 - blocks.share**2) / np.sqrt(np.bincount(page.word_name)[page.name] + 1)
    return loudness


def names(blocks: Blocks, weights: Array, kinds: Array) -> Array:
    """What the weights of the page's words say of each block, and the page's score for each kind of page."""
    page, size = blocks.page, blocks.size
    own = np.bincount(page.word_name, weights[page.word])[page.name] * voice(blocks)
    path = page.inherit(own, np.add)
    score = path[blocks.inner]
    scores, sizes = blocks.over_spans(score * size, size)
    return _rows(
        score,
        score - (score * (blocks.prose + 1)).sum() / (blocks.prose + 1).sum(),
        score - path[blocks.ancestors[0]],
        path[blocks.ancestors[::2]],
        page.inherit(own, np.minimum)[blocks.inner],
        page.inherit(own, np.maximum)[blocks.inner],
        score[_near(blocks, -1, 1)],
        (scores / (sizes + 1))[[0, 2, 4, 5]],
        _for_all(blocks, *kinds),
    )


def context(blocks: Blocks, chance: Array) -> Array:
    """How a first round judged each block's surroundings."""
    size, place = blocks.size, blocks.place
    mass, fit, sure = chance * size, blocks.fit(chance), chance > 0.5
    total, best = mass.sum() + 1, fit.argmax()
    masses, sizes, chances = blocks.over_spans(mass, size, chance)
    before = running(mass) / total
    return _rows(
        chance,
        chance[_near(blocks, -2, -1, 1, 2)],
        chance[blocks.last_heading],
        masses / (sizes + 0.01),
        masses[:6] / total,
        (chances / (blocks.span_high - blocks.span_low + 0.01))[[0, 1, 4, 5]],
        before[:-1],
        1 - before[1:],
        np.maximum(blocks.low[best] - place, 0) - np.maximum(place + 1 - blocks.high[best], 0),
        blocks.depth[blocks.page.owner] - blocks.depth[best],
        place - np.maximum.accumulate(np.where(sure, place, -_FAR)),
        np.minimum.accumulate(np.where(sure, place, len(size) + _FAR)[::-1])[::-1] - place,
        group_mean(blocks.sort, chance, size),
        group_mean(blocks.kin, chance, size),
        np.bincount(blocks.kin, mass)[blocks.kin] / total,
        blocks.text.likeness(chance),
        size / total,
        chance / chance.max(),
        _for_all(blocks, total, total / size.sum(), fit[best], (mass * chance).sum() / total),
    )
