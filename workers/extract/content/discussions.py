"""What readers write: a forum's posts, which are content, and comments under an article, which usually are not."""

import numpy as np

from workers.extract.content.blocks import Blocks
from workers.extract.content.marks import BOILERPLATE, Mark
from workers.extract.content.outline import TAGS, Array, running

_AUTHOR_LINE = 50  # Letters.
_AUTHOR_STYLES = 20
_LIKELY, _SURE = 0.4, 0.85  # Chances that a page is a forum.


def posts(blocks: Blocks, keep: Array) -> Array:
    """Every post and its author, where the opening post is signed in the same way as the replies."""
    signed = blocks.marked(Mark.AUTHOR) & (blocks.size < _AUTHOR_LINE) & ~blocks.marked(BOILERPLATE | Mark.QUOTATION)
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
        path = np.bincount(paths, blocks.prose * keep * (blocks.place > authors[0])).argmax()
        found |= (paths == path) & ~blocks.marked(BOILERPLATE)
    return found


def settle_comments(blocks: Blocks, keep: Array, forum_chance: float, *, wanted: bool) -> Array:
    """The selection with all comments or with none. Only what follows a text of the page's own counts as such."""
    section = blocks.marked(Mark.COMMENTS)
    section &= running(blocks.prose * (keep & ~section))[:-1] > 0
    is_settled = not (keep & section).any() and not blocks.has(Mark.PRE)
    if not wanted and (is_settled or _is_thread(blocks, section, forum_chance)):
        return keep
    settled: Array = keep & ~section | section & _kept_of_comments(blocks, section, wanted=wanted)
    return settled


def _is_thread(blocks: Blocks, section: Array, forum_chance: float) -> bool:
    """Whether the comments are a forum's replies: the opening post is set as they are, or the page looks like one."""
    page = blocks.page
    replies = page.style[blocks.own_marks & Mark.COMMENTS != 0]
    is_earlier = (blocks.high <= section.argmax()) & (blocks.low > blocks.title) & (page.style >= len(TAGS))
    openers = page.style[is_earlier & (blocks.high > blocks.low + 1)]
    if not set(openers.tolist()).isdisjoint(replies.tolist()):
        return True
    in_article = blocks.element_marks[page.headline] & Mark.ARTICLE
    if in_article and (blocks.marked(Mark.BYLINE) & ~section).any():
        return False
    return forum_chance > (_SURE if in_article else _LIKELY)


def _kept_of_comments(blocks: Blocks, section: Array, *, wanted: bool) -> Array:
    """What readers wrote and who they are, without the reply form and the buttons, if that is wanted."""
    is_signed = blocks.marked(Mark.AUTHOR | Mark.META | Mark.TIME)
    if (section & blocks.marked(Mark.PRE)).any() and not (section & is_signed).any():
        return section  # A manual's section about comments in code.
    in_form = blocks.marked(Mark.FORM, but=blocks.marks[blocks.title])  # Some frameworks wrap the whole page in one.
    is_button = (blocks.linked > 0.9 * blocks.size) & ~(is_signed | blocks.marked(Mark.P | Mark.HEADING | Mark.STRONG))
    kept: Array = ~(is_button | blocks.marked(Mark.REPLY_FORM | Mark.CONTROL) | in_form) & wanted
    return kept
