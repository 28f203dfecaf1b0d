"""Tags, and words of class, id and role, that mark a part of a page. A block has the marks of all that encloses it."""

import numpy as np

from workers.extract.content.outline import TAGS

_BY_TAG = {
    "link": "a",
    "heading": "h1 h2 h3 h4 h5 h6",
    "h1": "h1",
    "local link": "",  # By its address.
    "strong": "b strong",
    "italic": "i em",
    "small": "small",
    "control": "button label",
    "p": "p",
    "item": "li dd dt",
    "table": "table",
    "pre": "pre",
    "quotation": "blockquote",
    "figure": "figure",
    "figcaption": "figcaption",
    "time": "time",
    "main": "main",
    "article": "article",
    "header": "header",
    "footer": "footer",
    "nav": "nav",
    "aside": "aside",
    "form": "form",
    "details": "details",
}
_BY_WORD = {
    "menu": "nav navbar navbox navi navigation menu submenu dropdown breadcrumb breadcrumbs pagination pager toolbar",
    "foot": "footer foot contentinfo copyright legal disclaimer disclosure",
    "head": "header masthead topbar",
    "side": "sidebar side aside rail complementary",
    "comments": "comment comments commentlist disqus kommentar kommentare commentaire commentaires comentario "
    "comentarios commenti commento reacties komentarze",
    "reply form": "respond commentform",
    "related": "related relatedposts recommended recommendations similar popular trending latest recent next prev "
    "previous yarpp crp outbrain taboola",
    "share": "share sharing sharedaddy shariff social follow likes",
    "offer": "newsletter subscribe subscription signup cta promo ad ads advertisement sponsor banner donate paywall",
    "overlay": "cookie cookies consent modal popup drawer overlay cart login gdpr",
    "byline": "byline dateline",
    "meta": "meta metadata postmetadata date datum time published posted",
    "tags": "tags tag tagcloud categories keywords topics",
    "bio": "bio avatar about",
    "author": "author authors autor auteur username user creator poster nickname",
    "contents": "toc contents outline",
    "body": "entry prose richtext rich rte wysiwyg markdown description body bodytext editor",
    "post": "post message reply answer thread topic",
    "product": "product products price",
    "review": "review reviews testimonial testimonials rating",
    "faq": "faq faqs accordion question",
    "card": "card teaser teasers tile excerpt",
    "slider": "carousel slider swiper slick slide",
    "filter": "filter filters facet facets sort search",
    "hidden": "hidden sr hide visually mobile tooltip",
    "hero": "hero intro lead subtitle summary standfirst",
    "caption": "caption bildunterschrift",
    "signature": "signature quote",
    "widget": "widget",
}
MARKS = {mark: 1 << bit for bit, mark in enumerate(_BY_TAG | _BY_WORD)}
OF_TAG = np.array([sum(MARKS[mark] for mark, tags in _BY_TAG.items() if tag in tags.split()) for tag in TAGS])
OF_WORD = {word.encode(): MARKS[mark] for mark, words in _BY_WORD.items() for word in words.split()}
NAME_START = 1 << len(MARKS)
OF_WORD[b"|"] = NAME_START
