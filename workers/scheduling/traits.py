"""What host health needs to know of a reply: whether a broken site could have given it in place of the page.

Nothing here depends on the page's language. A notice gives itself away by being the same for many URLs, or by having
nothing to do with the URL that was asked for.
"""

import re
from hashlib import sha256
from typing import Any, NamedTuple
from urllib.parse import unquote

from common.urls import folded
from common.urls.shapes import parameters, path_of, split
from models.errors import GONE_CODES, PageError
from workers.extract.signin import SHORT_TEXT, Audience, promises_return

_WORD = re.compile(r"[^\W_]+")
_WORD_OR_NUMBER = re.compile(r"[^\W\d_]+|\d+")
_LINK_TARGET = re.compile(r"\]\([^()\s]*\)")  # A relative link resolves differently on each page.
_TIME_OR_ID = re.compile(r"\d+:\d\d(?::\d\d)?|\b(?=[a-z-]*\d)[a-z\d-]{8,}\b", re.I)
_HEADING_OR_LINK = re.compile(r"^#.*|\[[^\[\]]*\]\([^()\s]*\)", re.M)
_IMAGE_NAME = re.compile(r"!\[[^\[\]]*\]\([^()\s]*/([^()\s]*)")
_NUMBER = re.compile(r"\d+")
_EXTENSION = re.compile(r"\.\w{2,5}$")
_BLOCKS = ("# ", "\n- ", "\n|", "![", "```")  # A heading, a list, a table, an image and code, in Markdown.
_USUAL_NOTICE = 512  # Characters. Longer pages are told apart by length alone, which spares second reads.
_TELLING_WORD = 4  # Letters. A shorter word is in a title by chance.


class ReplyTraits(NamedTuple):
    url: str  # As it was asked for.
    signature: str  # Equal for replies that are alike.
    title: str = ""
    is_short: bool = False
    is_dead_end: bool = False  # A web page without links.
    is_redirected: bool = False
    is_sign_in: bool = False  # It is a sign-in form.
    audience: int = Audience.UNKNOWN
    has_changed: bool = False  # Since the earlier crawl.
    error: PageError | None = None
    # These are worked out only for a page that `is_notice_like`.
    fits_url: bool = True  # It is evidently the page that was asked for.
    content: str = ""  # Equal only for pages with the same title, text, links and images.
    wording: str = ""  # Equal for pages that differ only in their headings, links and numbers.
    form: str = ""  # Equal for pages of about the same length that have the same kinds of block.
    numbers: str = ""  # Equal for pages that show the same numbers, of which `signature` has hardly any.

    @property
    def is_notice_like(self) -> bool:
        """Whether it has the form of nearly every maintenance notice. Many real pages have it too."""
        return self.is_short or self.is_dead_end or self.is_redirected

    @property
    def is_gone(self) -> bool:
        return self.error is not None and self.error.code in GONE_CODES

    def resembles(self, other: "ReplyTraits") -> bool:
        """Whether the two have the same wording, or titles such as "Part 1" and "Part 2"."""
        is_of_series = self.title != other.title and _letters(self.title) == _letters(other.title) != ""
        return is_of_series or self.wording == other.wording

    def is_variant_of(self, other: "ReplyTraits") -> bool:
        """Whether two replies for one URL show the same figures under one title, although some words have rotated."""
        return self.numbers == other.numbers != "" and (self.title, self.is_sign_in) == (other.title, other.is_sign_in)

    @classmethod
    def of_error(cls, url: str, error: PageError) -> "ReplyTraits":
        # A sign-in form may be where the job must not go, such as on another host.
        is_sign_in = error.code in ("login_required", "http_401") or promises_return(url, error.url or "")
        return cls(url, error.code, is_sign_in=is_sign_in, error=error)

    @classmethod
    def of_page(cls, url: str, fields: dict[str, Any], links: list[str]) -> "ReplyTraits":
        """`fields` are those of the page's result."""
        private, title = fields.get("private", {}), fields["title"] or ""
        text = fields.get("markdown") or fields.get("text") or private.get("text") or fields.get("html") or ""
        is_html = "html" in fields["metadata"].get("content_type", "html")
        is_short, is_dead_end = 0 < len(text) <= SHORT_TEXT, is_html and not links
        is_redirected = fields["url"] != url and place_of(fields["url"]) != place_of(url)
        # A file cannot show that the login has ended, so it must not pass for a sign that it lasts.
        audience = private.get("audience", Audience.UNKNOWN) if is_html else Audience.PUBLIC
        traits = cls(url, "", title[:100], is_short, is_dead_end, is_redirected, audience=audience)
        if not traits.is_notice_like:
            return traits._replace(signature=_digest(title + (text or url)))
        text = text[:SHORT_TEXT]
        steady = _without_address(text, url)
        numbers, name = _NUMBER.findall(_TIME_OR_ID.sub("", steady)), _name_words(url)
        # A notice may count seconds or visitors. But a picture, or the number in its URL, sets a real page apart.
        own = [*_IMAGE_NAME.findall(text), *sorted(set(numbers) & set(name))]
        essence = " ".join([_TIME_OR_ID.sub("", title), _letters(steady), *own])
        heading = text.partition("\n")[0] if text.startswith("#") else ""
        blocks = [block for block in _BLOCKS if block in text] if len(text) < _USUAL_NOTICE else []
        return traits._replace(
            signature=_digest(place_of(fields["url"]) if is_redirected else essence),
            fits_url=_names(name, f"{title} {heading}") if is_html else bool(_EXTENSION.search(path_of(url))),
            content=_digest(title + text),
            wording=_digest(_letters(_HEADING_OR_LINK.sub("", text))),
            form=str((is_dead_end, is_redirected, len(text).bit_length(), blocks)),
            numbers=_digest(" ".join(numbers)) if numbers else "",
        )


def place_of(url: str) -> str:
    """What the usual spellings of a URL's path have in common."""
    return folded(path_of(url))


def _digest(text: str) -> str:
    return sha256(text.encode(errors="replace")).hexdigest()[:16]


def _name_words(url: str) -> list[str]:
    """The words and numbers of a URL's last segment and of its query."""
    name = [_EXTENSION.sub("", segment) for segment in split(url)[1][-1:]] + [value for _, value in parameters(url)]
    return _WORD_OR_NUMBER.findall(unquote(" ".join(name)).casefold())


def _names(wanted: list[str], title: str) -> bool:
    """Whether a title has some of its URL's words, as that of a notice hardly does."""
    words = _WORD_OR_NUMBER.findall(title.casefold())
    joined = "".join(words)  # URLs often run words together.
    shared = (word in words if word.isdigit() else len(word) >= _TELLING_WORD and word in joined for word in wanted)
    return bool(wanted) and (wanted[-1:] == words[-1:] or any(shared))


def _without_address(text: str, url: str) -> str:
    """A text without its links' targets and its own URL, which a notice may repeat."""
    address = "/" + unquote(url.partition("#")[0]).split("/", 3)[3]
    text = unquote(text).replace("\\", "")  # Markdown escapes some of a URL's characters.
    for echo in (address, address.partition("?")[0]):
        before, *rest = text.split(echo)
        # Where a letter follows, it is the start of another URL.
        text = before + "".join(echo + part if part[:1].isalnum() else f"/{part}" for part in rest)
    return _LINK_TARGET.sub("]", text)


def _letters(text: str) -> str:
    """The words that have no digit, and so are no time or id that a notice adds for each request."""
    return " ".join(filter(str.isalpha, _WORD.findall(text)))
