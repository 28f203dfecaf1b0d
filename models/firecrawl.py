"""Jobs and results in the shapes of Firecrawl's v2 API, for its routes and for its webhooks."""

import contextlib
import hmac
import re
from collections.abc import Iterable, Iterator
from http.client import responses
from typing import Any, Literal, Self

import ada_url
import turbohtml
from pydantic import ConfigDict, Field, ValidationError

from models import Json
from models.requests.fields import Schema, Selector
from models.status import ACTIVE

# Our names, and Firecrawl's.
FORMATS = {**{name: name for name in ("markdown", "html", "links", "screenshot", "summary")}, "raw_html": "rawHtml"}
_METADATA = {
    **{name: name for name in ("description", "language", "author")},
    "published": "publishedTime",
    "modified": "modifiedTime",
    "site_name": "ogSiteName",
    "canonical_url": "canonicalUrl",
    "content_type": "contentType",
    "pages": "numPages",
    "cached_at": "cachedAt",
}
_META_TAGS = {
    **{name: name for name in ("keywords", "robots", "generator", "viewport")},
    **{
        f"og:{name}": f"og{name.title()}"
        for name in ("title", "description", "url", "image", "audio", "video", "locale")
    },
    "og:site_name": "ogSiteName",
    "article:section": "articleSection",
    "article:tag": "articleTag",
}
_NO_PAGES = ("excluded", "not_included", "no_pages")
_HEAD_CHARS = 100_000  # Meta tags are looked for in this much of a page, or in its head if that is longer.


class Extras(Schema):
    """What a caller asked for that is made only when a job is read. It is kept in the job's `note`."""

    model_config = ConfigDict(defer_build=True)

    images: bool = False
    attributes: list[tuple[Selector, str]] = Field(default=[])
    captures: list[str] = Field(default=[])  # The `screenshot` and `scrape` actions at the end.
    meta_tags: bool = False
    hidden: list[str] = Field(default=[])  # Formats that are stored only to make these from.
    tells_failure: bool = True  # The webhook takes `failed` events.
    change_tag: str | None = None  # Set, if only to an empty string, by the format `changeTracking`.
    change_diff: bool = False
    json_shape: Literal["object", "array"] | None = None  # Set by the format `json`.

    @classmethod
    def of(cls, job: Json) -> Self:
        with contextlib.suppress(ValidationError):  # A job of `/v1` has its caller's own note.
            return cls.model_validate_json(job["request"].get("note") or "{}")
        return cls()

    def note(self) -> str | None:
        return None if self == Extras() else self.model_dump_json(exclude_defaults=True)

    def sources(self) -> set[str]:
        """The formats that they are made from."""
        markup = self.images or self.attributes or self.meta_tags or "scrape" in self.captures
        return {"screenshot"}.intersection(self.captures) | ({"raw_html"} if markup else set())


def present(**fields: Any) -> Json:
    """The SDKs misread a null, so what is absent is left out."""
    return {name: value for name, value in fields.items() if value is not None}


def is_status(code: str) -> bool:
    """Whether an error is only the site's own status, which to Firecrawl is a page like any other."""
    return code.startswith("http_")


def is_document(result: Json) -> bool:
    return bool(result["outcome"] == "ok" or (result["outcome"] == "failed" and is_status(result["error"]["code"])))


def found_nothing(job: Json) -> bool:
    """Whether a job failed only because its rules admit no page, which to Firecrawl is no failure."""
    return bool(job["error"] and job["error"]["code"] in _NO_PAGES)


def status(job: Json) -> str:
    """Firecrawl has no `partial`. A job that gave up on a broken site with pages unread must not look complete."""
    if job["status"] == "failed":
        return "completed" if found_nothing(job) or is_status(job["error"]["code"]) else "failed"
    if job["status"] == "partial":
        return "failed" if "outage" in job["summary"] and job["counts"]["queued"] else "completed"
    return "scraping" if job["status"] in ACTIVE else str(job["status"])


def shortfall(job: Json) -> str | None:
    """Why a job has read less than it was asked to, if it has."""
    if job["error"]:
        return str(job["error"]["message"])
    if job["status"] == "cancelled":
        return "The job was cancelled"
    if job["stop_reason"] in (None, "max_pages"):
        return None
    outage = job["summary"].get("outage")
    return f"The job stopped early: {job['stop_reason']}" + (f" ({outage['cause']})" if outage else "")


def document(result: Json, extras: Extras) -> Json:
    ours, url, code = result["metadata"], result["url"], result["status_code"]
    shown = present(**{theirs: result.get(name) for name, theirs in FORMATS.items() if name not in extras.hidden})
    metadata = {theirs: ours[name] for name, theirs in _METADATA.items() if name in ours}
    metadata |= present(title=result["title"], sourceURL=result["requested_url"], url=url, statusCode=code)
    metadata["cacheState"] = "hit" if "cached_at" in ours else "miss"
    tracking = _change_tracking(result, extras)
    if result["error"]:
        metadata["error"] = responses.get(code) or result["error"]["message"]
        warning = f"The site answered {code}. The body of such a reply is not kept"
        return {"markdown": "", "warning": warning, "metadata": metadata} | tracking

    markup = result.get("raw_html") or ""
    if extras.captures:
        captured = {"screenshot": result.get("screenshot"), "scrape": {"url": url, "html": markup}}
        shown["actions"] = {
            f"{name}s": [value] * extras.captures.count(name) if value else [] for name, value in captured.items()
        }
    if markup or extras.images or extras.attributes:
        whole = extras.images or extras.attributes
        markup = markup if "html" in ours.get("content_type", "") else ""
        tree = turbohtml.parse(markup if whole else markup[: max(_HEAD_CHARS, markup.find("</head>"))], positions=False)
        base = next(_absolute(url, _values(tree, "base", "href")), url)
        metadata |= _meta_tags(tree, base)
        if extras.images:
            shown["images"] = list(dict.fromkeys(_absolute(base, _images(tree))))
        if extras.attributes:
            shown["attributes"] = [
                {"selector": selector, "attribute": name, "values": _values(tree, selector, name)}
                for selector, name in extras.attributes
            ]
    failures = [error["message"] for error in result.get("record_errors", ())]
    if extras.json_shape and ((records := result.get("records") or []) or not failures):
        shown["json"] = records if extras.json_shape == "array" or len(records) > 1 else next(iter(records), {})
    if failures:  # The page is kept, even if only the model's answer was asked for.
        shown |= present(markdown=result.get("markdown"))
    warning = " ".join(filter(None, [ours.get("warning", "").replace("keep_selectors", "includeTags"), *failures]))
    return shown | tracking | present(warning=warning or None, metadata=metadata)


def _change_tracking(result: Json, extras: Extras) -> Json:
    if extras.change_tag is None:
        return {}
    tracking = {
        "previousScrapeAt": result.get("previous_fetched_at"),
        "changeStatus": result.get("change", "new"),
        "visibility": "visible",
    }
    if extras.change_diff and (diff := result.get("diff")):
        tracking["diff"] = {"text": diff, "json": parse_diff(diff)}
    return {"changeTracking": tracking}


def parse_diff(diff: str) -> Json:
    """A unified diff in the shape that Firecrawl gives, which is that of the npm package `parse-diff`."""
    chunks: list[Json] = []
    old = new = 0
    for line in diff.split("\n")[2:]:
        if header := re.match(r"@@ -(\d+)\S* \+(\d+)", line):
            old, new = map(int, header.groups())
            chunks.append({"content": line, "changes": []})
            continue
        kind = {"+": "add", "-": "del"}.get(line[0], "normal")
        place = {"ln1": old, "ln2": new} if kind == "normal" else {"ln": new if kind == "add" else old}
        chunks[-1]["changes"].append({"type": kind, kind: True, **place, "content": line})
        old, new = old + (kind != "add"), new + (kind != "del")
    return {"files": [{"from": "before", "to": "after", "chunks": chunks}]}


def _values(tree: turbohtml.Document, selector: str, attribute: str) -> list[str]:
    return [value for element in tree.select(selector) if (value := element.attr(attribute.lower())) is not None]


def _absolute(base: str, addresses: Iterable[str]) -> Iterator[str]:
    for address in filter(str.strip, addresses):
        with contextlib.suppress(ValueError):
            if (url := ada_url.join_url(base, address)).startswith(("http://", "https://")):
                yield url


def _images(tree: turbohtml.Document) -> Iterator[str]:
    for name in ("src", "data-src"):
        yield from _values(tree, "img", name)
    for candidates in _values(tree, "img, picture > source", "srcset"):
        # A comma parts two candidates only after a size or before a space: addresses may hold commas.
        yield from (part[0] for part in re.findall(r"([^\s,]\S*?)(,+(?:\s|$)|\s[^,]*|$)", candidates[:10_000]))
    yield from _values(tree, "video", "poster")
    yield from _values(tree, "meta[property='og:image'], meta[name='twitter:image']", "content")


def _meta_tags(tree: turbohtml.Document, base: str) -> Json:
    """Only known names and those with a colon, so that no page can write `statusCode` or the like."""
    found: Json = {}
    for meta in tree.select("meta[content]"):
        name, content = (meta.attr("property") or meta.attr("name") or "").lower(), meta.attr("content")
        if name == "og:locale:alternate":
            found.setdefault("ogLocaleAlternate", []).append(content)
        if name in _META_TAGS:
            found.setdefault(_META_TAGS[name], content)
        if ":" in name:
            found.setdefault(name, content)
    return found | present(favicon=next(_absolute(base, _values(tree, "link[rel~=icon i]", "href")), None))


def webhook_body(job: Json, event: str, result: Json | None, delivery_id: str, metadata: dict[str, str]) -> Json:
    """`job` and `result` are as the API gives them. `event` is `started`, `page` or `finished`."""
    extras, data, error = Extras.of(job), [], None
    if result and is_document(result):
        data = [document(result, extras)]
    elif result:
        error = result["error"]["message"]
    elif event == "finished":
        error = None if status(job) == "completed" else shortfall(job)
        event = "failed" if error and extras.tells_failure else "completed"
    kind = "crawl" if job["kind"] == "crawl" else "batch_scrape"
    head = {"success": not error, "type": f"{kind}.{event}", "id": job["id"], "webhookId": delivery_id}
    return head | present(data=data, metadata=metadata, error=error)


def webhook_headers(body: bytes, secret: str) -> dict[str, str]:
    return {"X-Firecrawl-Signature": f"sha256={hmac.digest(secret.encode(), body, 'sha256').hex()}"}
