"""Finished content, written as Markdown, plain text or clean HTML."""

from collections.abc import Collection

from turbohtml import Element
from turbohtml.clean import OnDisallowed, Policy, sanitize

from models.requests.pages import ReadOptions
from workers.extract.html.dom import names
from workers.extract.html.markdown import Writer, to_markdown
from workers.extract.html.text import without_invisibles

_CLEAN_HTML = Policy(
    tags=names(
        "a abbr article b blockquote br caption cite code dd del details div dl dt em figcaption figure h1 h2 h3 h4 "
        "h5 h6 hr i img ins kbd li mark ol p pre q s samp section strong sub summary sup table tbody td tfoot th thead "
        "tr u ul var"
    ),
    attributes={"a": names("href"), "img": names("src alt"), "ol": names("start"), "code": names("class")},
    url_schemes=names("http https mailto tel ftp"),
    on_disallowed_tag=OnDisallowed.STRIP,
    transform_tags={"cell-break": "br"} | dict.fromkeys(("main", "header", "footer", "nav", "aside", "form"), "div"),
)


def render(
    root: Element, options: ReadOptions, formats: Collection[str], write: Writer | None = None
) -> dict[str, str]:
    written = {}
    if "html" in formats:
        written["html"] = without_invisibles(sanitize(root, _CLEAN_HTML)).strip()
    if "text" in formats:
        written["text"] = without_invisibles(root.to_text()).strip()
    if "markdown" in formats:  # Last, since it escapes the text in the tree.
        written["markdown"] = to_markdown(root, options, write)
    return written
