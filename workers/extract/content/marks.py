"""Tags, and words of class, id and role, that mark a part of a page. A block has the marks of all that encloses it."""

from collections import defaultdict

import numpy as np

from workers.extract.content.outline import TAGS

_BY_TAG: dict[str, int] = defaultdict(int)
# Every vocabulary starts with these words: the unknown word, the bar that starts a name, and those that have a mark.
_BY_WORD = {b"": 0, b"|": 0}
_MARKS: list[int] = []


def _mark(*, tags: str = "", words: str = "") -> int:
    _MARKS.append(bit := 1 << len(_MARKS))
    for tag in tags.split():
        _BY_TAG[tag] |= bit
    _BY_WORD.update(dict.fromkeys(words.encode().split(), bit))
    return bit


class Mark:
    """Bits of a 64-bit number. They are plain integers, since numpy is slow with the members of an enum."""

    LINK = _mark(tags="a")
    HEADING = _mark(tags="h1 h2 h3 h4 h5 h6")
    H1 = _mark(tags="h1")
    LOCAL_LINK = _mark()  # By its address.
    STRONG = _mark(tags="b strong")
    ITALIC = _mark(tags="i em")
    SMALL = _mark(tags="small")
    CONTROL = _mark(tags="button label")
    P = _mark(tags="p")
    ITEM = _mark(tags="li dd dt")
    TABLE = _mark(tags="table")
    PRE = _mark(tags="pre")
    QUOTATION = _mark(tags="blockquote")
    FIGURE = _mark(tags="figure")
    FIGCAPTION = _mark(tags="figcaption")
    TIME = _mark(tags="time")
    MAIN = _mark(tags="main")
    ARTICLE = _mark(tags="article")
    HEADER = _mark(tags="header")
    FOOTER = _mark(tags="footer")
    NAV = _mark(tags="nav")
    ASIDE = _mark(tags="aside")
    FORM = _mark(tags="form")
    DETAILS = _mark(tags="details")
    MENU = _mark(
        words="nav navbar navbox navi navigation menu submenu dropdown breadcrumb breadcrumbs pagination pager toolbar"
    )
    FOOT = _mark(words="footer foot contentinfo copyright legal disclaimer disclosure")
    HEAD = _mark(words="header masthead topbar")
    SIDE = _mark(words="sidebar side aside rail complementary")
    COMMENTS = _mark(
        words="comment comments commentlist disqus kommentar kommentare commentaire commentaires comentario "
        "comentarios commenti commento reacties komentarze"
    )
    REPLY_FORM = _mark(words="respond commentform")
    RELATED = _mark(
        words="related relatedposts recommended recommendations similar popular trending latest recent next prev "
        "previous yarpp crp outbrain taboola"
    )
    SHARE = _mark(words="share sharing sharedaddy shariff social follow likes")
    OFFER = _mark(
        words="newsletter subscribe subscription signup cta promo ad ads advertisement sponsor banner donate paywall"
    )
    OVERLAY = _mark(words="cookie cookies consent modal popup drawer overlay cart login gdpr")
    BYLINE = _mark(words="byline dateline")
    META = _mark(words="meta metadata postmetadata date datum time published posted")
    TAGS = _mark(words="tags tag tagcloud categories keywords topics")
    BIO = _mark(words="bio avatar about")
    AUTHOR = _mark(words="author authors autor auteur username user creator poster nickname")
    CONTENTS = _mark(words="toc contents outline")
    BODY = _mark(words="entry prose richtext rich rte wysiwyg markdown description body bodytext editor")
    POST = _mark(words="post message reply answer thread topic")
    PRODUCT = _mark(words="product products price")
    REVIEW = _mark(words="review reviews testimonial testimonials rating")
    FAQ = _mark(words="faq faqs accordion question")
    CARD = _mark(words="card teaser teasers tile excerpt")
    SLIDER = _mark(words="carousel slider swiper slick slide")
    FILTER = _mark(words="filter filters facet facets sort search")
    HIDDEN = _mark(words="hidden sr hide visually mobile tooltip")
    HERO = _mark(words="hero intro lead subtitle summary standfirst")
    CAPTION = _mark(words="caption bildunterschrift")
    SIGNATURE = _mark(words="signature quote")
    WIDGET = _mark(words="widget")


MARK_COUNT = len(_MARKS)
BOILERPLATE = Mark.NAV | Mark.ASIDE | Mark.FOOTER | Mark.MENU | Mark.FOOT | Mark.SIDE | Mark.CONTENTS
BOILERPLATE |= Mark.RELATED | Mark.SHARE | Mark.OFFER | Mark.OVERLAY | Mark.REPLY_FORM
OF_TAG = np.array([_BY_TAG[tag] for tag in TAGS])
WORDS = {word: number for number, word in enumerate(_BY_WORD)}
OF_WORD = np.array([*_BY_WORD.values(), 0])  # By a word's number. The last entry is for all further words.
