"""Pages that stand in for content: application shells, bot checks, error pages and redirects.

Each has little text of its own, so an article about any of them is cleared by its first paragraphs.
"""

import copy
import html
import re
from collections.abc import Iterator
from functools import cached_property
from itertools import islice

from turbohtml import Document, Element, parse

from workers.extract.html import gaps
from workers.extract.html.dom import HEADINGS, attr, body_of, words
from workers.extract.html.visibility import DIALOGS

_UNSEEN = "script, style, template, noscript, noframes, svg, iframe, title, select, textarea"
_CHROME = (
    f"nav, footer, aside, [role=navigation], [role=banner], [role=contentinfo], #header, #footer, .navbar, .footer, "
    f"header:not(main *, article *), {DIALOGS}, div[class*=cookie-b], div[id*=consent]"
)
_NOT_PROSE = f"{_CHROME}, template"
_PICTURES = "img, amp-img, canvas, video, math"
_ENOUGH = 1_200  # Characters of prose that no stand-in has.
_NOTICE = 400  # Characters that an error notice, or a note that the page has moved, may have.
_FEW_LINKS = 30
_MANY_LINKS = 200  # More than an introduction has, menus included. Larger pages are slow to look through.

_MOUNTS = (
    "#root, #app, #__next, #__nuxt, #___gatsby, #q-app, #svelte, #swagger-ui, #react-root, #app-root, app-root, redoc, "
    "[ng-view], [ui-view], router-outlet, [data-reactroot], main, [role=main], #main, #content"
)
_BUSY = "[aria-busy=true], [role=progressbar], [class*=spinner i], [class*=skeleton i], [class*=loading i], .loader"
_WANTS_SCRIPTS = re.compile(
    r"(?:enable|activate|turn on|requires?|needs?|without)\W+(?:\w+\W+){0,2}javascript|"
    r"javascript\W+(?:\w+\W+){0,3}(?:required|disabled|enabled|needed|aktivieren)",
    re.I,
)
_WRITES = re.compile(r"document\.write|\.innerHTML|body\.(?:append|insertAdjacent)")

_CHALLENGE_PARTS = (
    "#challenge-form, #challenge-running, #challenge-stage, #challenge-error-text, #cf-challenge-running, "
    ".cf-browser-verification, #px-captcha, #anubis_challenge, #sec-if-cpt-container, #ddg-captcha, "
    "script[src*='captcha-delivery.com'], iframe[src*='captcha-delivery.com'], iframe[src*=_Incapsula_Resource], "
    "script[src*='/orchestrate/'][src*=challenge-platform], form[action*=validateCaptcha], form#captcha-form"
)
_CHALLENGE_SCRIPT = re.compile(r"_cf_chl_opt|AwsWafIntegration\.|window\.gokuProps|sucuri_cloudproxy_js")
_CAPTCHA = ".g-recaptcha, .h-captcha, .cf-turnstile, iframe[src*=captcha], script[src*=captcha]"
_CHALLENGE_TITLE = re.compile(
    r"(?:just a moment|one more step|attention required|checking your browser.*|security check(?:point)?|"
    r"vercel security checkpoint|(?:human|bot) verification|(?:please )?verify(?:ing)? (?:that )?you(?: are|'re) "
    r"(?:a )?human|are you (?:a )?(?:robot|human)|robot (?:check|or human)|pardon our interruption|ddos-guard|"
    r"access denied|access to this page has been denied|client challenge|captcha|making sure you're not a bot)\W*",
    re.I,
)
_CHALLENGE_WORDS = re.compile(
    r"(?:verify(?:ing)?|confirm|prove) (?:that )?you(?: are|['’]re) (?:a |not a )?(?:human|robot|bot)|"
    r"checking (?:your browser|if the site connection)|enable javascript and cookies to continue|"
    r"unusual traffic from your|you have been blocked|think you were a bot|complete the security check|"
    r"reference #\d+\.[0-9a-f]+|verifying your browser|press (?:&|and) hold",
    re.I,
)

_FAULT = (
    r"(?:(?:page|file) )?not found|page (?:does not|doesn['’]t) exist|page (?:cannot|can['’]t|could not) be found|"
    r"internal server error|service (?:temporarily )?unavailable|bad gateway|gateway time-?out|"
    r"this page could not be found|seite nicht gefunden|page (?:non trouvée|introuvable)|página no encontrada|"
    r"pagina non trovata|página não encontrada|страница не найдена|ページが見つかりません|页面不存在"
)
_STATUS = r"(?:(?:http )?error )?(?:40[34]|410|50[0234])(?: error)?"
_ERROR_TITLE = re.compile(
    rf"(?:(?:oops|sorry|error)\W+)?"
    rf"(?:(?:{_STATUS}\W*)?(?P<named>{_FAULT})(?:\W*{_STATUS})?|{_STATUS}(?:\W+forbidden)?)\W*",
    re.I,
)
_APOLOGY = re.compile(
    r"\b(?:sorry|oops|you(?:['’]re| are| were) looking for|you(?: have)? requested|requested (?:url|page)|"
    r"(?:go|head|return) (?:back )?(?:to (?:the |our )?)?home|try again later|server encountered|"
    r"(?:we|page) (?:could ?n[o'’]t|can ?n?['’o]t)|page (?:does ?n[o'’]t|no longer) exists?|page (?:was )?not found)",
    re.I,
)
_TITLE_PARTS = re.compile(r"\s+[|–—·-]\s+")


class PageClassifier:
    """Tells whether a page only stands in for content. It reads the tree before any clean-up."""

    def __init__(self, tree: Document) -> None:
        self._tree = tree
        self._body = body_of(tree)
        self._prose = 0
        self._blocks = _blocks(self._body)

    def is_shell(self, *, rendered: bool) -> bool:
        tree = self._tree
        if self._body.tag == "frameset":
            return True
        frames = [frame for frame in tree.select("iframe") if frame.attr("src") or frame.attr("srcdoc")]
        scripts = [script for script in tree.select("script") if "json" not in attr(script, "type")]
        if not (frames or scripts or rendered) or self._has_prose(300):
            return False
        own, text = self._own, self._text
        if len(text) >= 300 or own.select_one("pre, video"):
            return False
        is_waiting = bool(gaps.WAITING.fullmatch(text))
        if rendered or is_waiting or self.is_blank():
            return is_waiting or self.is_blank()
        prose = _visible(copy.deepcopy(own).remove(f"a, button, label, {HEADINGS}, {_BUSY}"))
        is_bare = len(text) < 100 and (not prose or bool(gaps.WAITING.fullmatch(prose)))
        if frames and is_bare and not own.select_one("img"):
            return True
        if not scripts:
            return False
        if _WANTS_SCRIPTS.search(text) and not own.select_one("code") and len(text) < 200:
            return (
                is_bare or not own.select_one(HEADINGS) or bool(_WANTS_SCRIPTS.search(words(own.select_one(HEADINGS))))
            )
        if len(prose) < 100 and any(map(_is_unfilled, own.select(_MOUNTS))):
            return True
        return is_bare and bool(
            prose
            or own.select_one(_BUSY)
            or any(map(_is_unfilled, own.select(":is(div, section, article, ul, tbody):is([id], article)")))
            or any(_WANTS_SCRIPTS.search(noscript.text) for noscript in tree.select("noscript"))
            or any(_WRITES.search(script.text) for script in scripts)
        )

    def is_incomplete(self) -> bool:
        """Whether it has text of its own, but a browser would add its main part or go on to another page."""
        tree = self._tree
        scripts = tree.select("script")
        if not (scripts or tree.select("iframe")) or len(tree.select("a")) > _MANY_LINKS:
            return False
        if scripts and any(gaps.is_empty_table(table) and not table.closest(_CHROME) for table in tree.select("table")):
            return not self._has_prose(3 * _ENOUGH)
        if self._has_prose(_ENOUGH) or len(self._text) > 2 * _ENOUGH:
            return False
        if any(gaps.may_hold_text(frame) and not frame.closest(_CHROME) for frame in tree.select("iframe")):
            return True
        is_leaving = len(self._text) < _NOTICE and gaps.redirects(scripts)
        return bool(scripts) and (is_leaving or gaps.has_waiting_box(self._own, scripts))

    def is_blank(self) -> bool:
        return not (self._has_prose(1) or self._seen.text.strip() or self._seen.select_one(_PICTURES))

    def is_challenge(self) -> bool:
        tree = self._tree
        titled = any(map(_CHALLENGE_TITLE.fullmatch, self._titles))
        is_active = tree.select("script") or tree.select("form") or tree.select("iframe")
        if not (titled or (is_active and len(tree.select("a")) < _FEW_LINKS)) or self._has_prose(_ENOUGH):
            return False
        marked = tree.select_one(_CHALLENGE_PARTS) or any(
            _CHALLENGE_SCRIPT.search(s.text) for s in tree.select("script")
        )
        captcha = tree.select_one(_CAPTCHA)
        if not (titled or marked or captcha) or len(self._text) > _ENOUGH or self._own.select_one("article p, pre"):
            return False
        text = self._text
        worded = bool(_CHALLENGE_WORDS.search(text))
        if titled and (worded or not text):
            return True
        if marked:
            return titled or worded or len(text) < 200
        has_fields = self._body.select_one("input[type=email], input[type=password], input[type=text]")
        return (titled or (worded and len(text) < 300)) and not has_fields and bool(captcha)

    def error(self) -> str | None:
        """The heading of an error page that was sent as a success."""
        for title in self._titles:
            if match := _ERROR_TITLE.fullmatch(title):
                if self._has_prose(_NOTICE) or len(self._text) > _NOTICE or self._own.select_one("pre, code, table"):
                    return None
                rest = _visible(copy.deepcopy(self._own).remove(f"a, button, address, center, {HEADINGS}"))
                is_named = match["named"] or "forbidden" in title.lower()
                if _APOLOGY.search(rest) or (is_named and len(rest) < 40):
                    return title
        return None

    def refresh(self, base: str, header: str | None = None) -> str | None:
        """Where a Refresh header or its `meta` element sends the page at once, if it says little more than that."""
        tree = parse(f'<meta http-equiv=refresh content="{html.escape(header)}">') if header else self._tree
        found = tree.meta_refresh(base)
        if not found or found[0] > 5 or self._has_prose(_NOTICE) or len(self._text) > _NOTICE:
            return None
        return found[1]

    def _has_prose(self, enough: int) -> bool:
        """Whether the page's first blocks hold this much text. They are read only as far as needed."""
        while self._prose < enough and (block := next(self._blocks, None)):
            if not block.closest(_NOT_PROSE) and not block.select_one("script, style, noscript, p, li"):
                self._prose += len(words(block))
        return self._prose >= enough

    @cached_property
    def _titles(self) -> list[str]:
        title = words(self._tree.select_one("title"))[:200]
        heading = words(next(iter(self._tree.select("h1")), None))[:200]
        return list(dict.fromkeys((title, _TITLE_PARTS.split(title)[0], heading)))

    @cached_property
    def _seen(self) -> Element:
        return copy.deepcopy(self._body).remove(_UNSEEN)

    @cached_property
    def _own(self) -> Element:
        """What is seen, less what every page of the site has."""
        body = copy.deepcopy(self._seen)
        for part in body.select(_CHROME):
            if not part.select_one("main, article, #root, #app"):
                part.extract()
        return body

    @cached_property
    def _text(self) -> str:
        return _visible(self._own)


def shows_challenge(tree: Document) -> bool:
    return PageClassifier(tree).is_challenge()


def _blocks(body: Element) -> Iterator[Element]:
    for tags in (("p", "pre"), ("li", "dt", "td")):
        yield from islice(body.iter_elements(tags), 300)


def _visible(element: Element) -> str:
    return " ".join(element.stripped_strings)


def _is_unfilled(element: Element) -> bool:
    text = words(element)
    return (not text or bool(gaps.WAITING.fullmatch(text))) and not element.select_one("img, canvas, input")
