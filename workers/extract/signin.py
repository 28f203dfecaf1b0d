"""Recognises a sign-in form that stands in for a page, and whether a page was written for a signed-in user."""

import re
from enum import IntEnum
from urllib.parse import unquote

from common.urls import folded
from common.urls.shapes import parameters, path_of
from workers.document import Document, Page
from workers.unsafe_links import says_sign_out

_PASSWORD = r"""<input\b[^<>]{0,500}?\btype\s*=\s*["']?password\b"""
_IN_TEXT, _IN_BYTES = re.compile(_PASSWORD, re.I), re.compile(_PASSWORD.encode(), re.I)
_CONTROL = re.compile(
    r"""<(?:form\b[^<>]{0,500}?\baction\s*=\s*["']?([^\s"'<>]+)|button\b[^<>]{0,500}>([^<>]{1,80}))""", re.I
)
_SIGN_IN = re.compile(
    r"(?:\w+[-:])?(?:(?:log|sign)[ _-]?(?:in|on)|anmelden|einloggen|connexion|se connecter|iniciar[ _-]sesi[oó]n"
    r"|accedi|entrar|inloggen|logga in|zaloguj(?: się)?|войти|вход|ログイン|登录|登入|로그인)(?:\.\w+)?",
    re.I,
)
SHORT_TEXT = 2_000  # Characters. A longer page is content, even with a sign-in box at its side.


class Audience(IntEnum):
    """Whom a page was written for, as far as its controls show. When a login ends, that of the site's pages falls."""

    PUBLIC = 0  # It offers to sign in.
    UNKNOWN = 1
    MEMBER = 2  # It offers to sign out.


def shows_sign_in(document: Document, page: Page) -> bool:
    text = page.formats.get("markdown") or page.formats.get("text") or page.first_text or ""
    return len(text) <= SHORT_TEXT and _has_field(document)


def audience_of(document: Document, page: Page) -> Audience:
    """By the labels and addresses of its links, forms and buttons. `page` must have its anchors."""
    body = document.body if isinstance(document.body, str) else document.body.decode(errors="replace")
    names = set()
    for address, label in [*page.anchors.items(), *_CONTROL.findall(body)]:
        last_segment = path_of(address).rstrip("/").rpartition("/")[2]
        names |= {label.strip(), last_segment, *(value or name for name, value in parameters(address))}
    if any(map(says_sign_out, names)):
        return Audience.MEMBER
    return Audience.PUBLIC if any(map(_SIGN_IN.fullmatch, names)) else Audience.UNKNOWN


def was_sent_to_sign_in(url: str, document: Document, page: Page) -> bool:
    """Whether a request for `url` was redirected to a sign-in form."""
    asked, landed = (folded(path_of(address)) for address in (url, document.url))
    if asked == landed or "/" not in landed or asked.rpartition("/")[2] == landed.rpartition("/")[2]:
        return False  # Another spelling of the address, the same page in another place, or the front page.
    return _has_field(document) if promises_return(url, document.url) else shows_sign_in(document, page)


def promises_return(url: str, target: str) -> bool:
    """Whether a redirect's target names the page that was asked for, as in `/login?next=/page`."""
    path = "/" + path_of(url).split("/", 3)[3]
    return len(path) > 1 and target != url and unquote(path) in unquote(unquote(target.partition("?")[2]))


def _has_field(document: Document) -> bool:
    body = document.body
    return bool(_IN_TEXT.search(body) if isinstance(body, str) else _IN_BYTES.search(body))
