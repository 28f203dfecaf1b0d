"""The commands that start a job and follow it."""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any

import typer

from cli import documents, passages, scheduling, urllist
from cli.connect import connect, server
from cli.flags import Request, flag, takes
from cli.follow import Follower
from cli.output.options import Detach, Output
from cli.output.terminal import show, show_json
from cli.scheduling import Timing
from models.errors import Invalid

_PAGES_PER_WORKER = 25  # One worker reads this many in the time that another takes to start.
_RESUME_WORKERS = 8  # The size of the job is not known before its stack has started.

Url = Annotated[str, typer.Argument(metavar="URL", help="Where to start: a page or a sitemap. No scheme means https.")]
Words = Annotated[list[str], typer.Argument(metavar="QUERY", help="Several words need no quotes.")]


@takes("crawl", Output, Timing, without={"url"})
def crawl(url: Url, detach: Detach = False, **options: Any) -> None:
    """Read a whole site into Markdown. Ctrl-C stops it and keeps what was saved."""
    _submit([Request.of("crawl", options, url=url)], detach, options)


@takes("map", Output, without={"url"})
def map_(url: Url, detach: Detach = False, **options: Any) -> None:
    """List a site's URLs, from its sitemaps and links."""
    _submit([Request.of("map", options, url=url)], detach, options)


@takes("scrape", Output, Timing, without={"urls"})
def scrape(
    sources: Annotated[
        list[str] | None,
        typer.Argument(metavar="URL...", help="URLs, documents, or files that list URLs; - is standard input."),
    ] = None,
    file: Annotated[
        list[Path] | None, typer.Option(metavar="PATH", help="Read this file as a document, even if it is CSV or text.")
    ] = None,
    detach: Detach = False,
    **options: Any,
) -> None:
    """Read pages, PDFs and office documents into Markdown."""
    named = list(filter(documents.is_document, sources or []))
    files = [documents.check(path) for path in dict.fromkeys([*map(Path, named), *(file or [])])]
    lists = [source for source in sources or [] if source not in named]
    urls = urllist.expand(lists) if lists or not files else []
    urls += map(documents.placeholder, files)
    _submit([Request.of("scrape", options, urls=urls)], detach, options, files)


@takes("search", Output, Timing, without={"query"})
def search(words: Words, detach: Detach = False, **options: Any) -> None:
    """Search the web. The options for pages say how the hits of --extract-count are read."""
    _submit([Request.of("search", options, query=" ".join(words))], detach, options)


@takes("research", Output, without={"query"})
def research(
    queries: Annotated[
        list[str], typer.Argument(metavar="QUERY...", help="Each question in quotes. They run at once.")
    ],
    detach: Detach = False,
    **options: Any,
) -> None:
    """Gather evidence for a question by following links. It prints excerpts; --json and -o give the full text."""
    _submit([Request.of("research", options, query=query) for query in queries], detach, options)


@takes("code", Output, without={"query"})
def code(words: Words, detach: Detach = False, **options: Any) -> None:
    """Search public code."""
    _submit([Request.of("code", options, query=" ".join(words))], detach, options)


@takes("docs", Output, without={"query"})
def docs(
    words: Words,
    job: Annotated[str | None, typer.Option(metavar="ID", help="Search the pages that this job has read.")] = None,
    detach: Detach = False,
    **options: Any,
) -> None:
    """Search a library's docs, or with --job the pages of a crawl."""
    request = Request.of("docs", options, query=" ".join(words))
    if job is None:
        return _submit([request], detach, options)
    given = {name for name, value in {**options, "detach": detach}.items() if value not in (None, False)}
    if unfit := given - {"limit", "json", "jsonl", "quiet"}:
        raise Invalid("invalid_request", f"{flag(min(unfit))} does not go with --job")
    with request.explaining_errors():
        passages.search(job, request.body["query"], request.body.get("limit"), Output.of(options))


def _submit(requests: Sequence[Request], detach: bool, options: dict[str, Any], files: Sequence[Path] = ()) -> None:
    output, timing = Output.of(options), Timing.of(options)
    if timing.given():
        return scheduling.create(requests[0], timing, output)
    if "screenshot" in requests[0].body.get("formats", ()) and output.is_text and not detach:
        raise Invalid("invalid_request", "A screenshot needs -o DIR, --json or --jsonl")
    _ask_for_what_is_written(requests[0], output)
    run(f"/v1/{requests[0].schema}", requests, output, detach, files)


def _ask_for_what_is_written(request: Request, output: Output) -> None:
    """A CSV needs records, and a folder needs Markdown."""
    body = request.body
    if output.csv and request.schema not in ("crawl", "scrape"):
        raise Invalid("invalid_request", f"-o: a {request.schema} has no records for a CSV; crawl and scrape have")
    if output.csv and not (body.get("fields") or body.get("extract")):
        body["formats"] = list(dict.fromkeys([*body.get("formats", ()), "data"]))
    elif output.out and not output.csv and body.get("fields"):
        body.setdefault("formats", ["markdown"])


def run(path: str, requests: Sequence[Request], output: Output, detach: bool, files: Sequence[Path] = ()) -> None:
    """Post each request to `path`, and follow the jobs that they start. `files` are the last `urls` of a scrape."""
    if detach:
        output.refuse_result_flags("--detach gives no results")
    several = len(requests) > 1
    workers = 1
    if several or not server():  # Validate here, so that a bad request starts no other job and no stack.
        workers = sum(_useful_workers(request.validate()) for request in requests)
    sinks = output.sinks(several)  # Before any job starts, in case the folder cannot be written to.
    with connect(workers=workers, detach=detach) as client:
        if files:
            requests[0].body["urls"][-len(files) :] = [documents.upload(client, file) for file in files]
        follower = Follower(client, output, sinks)
        with follower.handling_signals():
            with requests[0].explaining_errors():
                jobs = follower.start([(path, request.body) for request in requests])
            if not detach:
                follower.deliver(jobs)
            elif output.json:
                objects = [{"job": job, "results": []} for job in jobs]
                show_json(objects if several else objects[0])
            else:
                show("\n".join(job["id"] for job in jobs))


def _useful_workers(request: object) -> int:
    from models.requests.crawl import ResumeRequest, ScrapeRequest, SiteRequest

    if not isinstance(request, SiteRequest | ScrapeRequest):
        return _RESUME_WORKERS if isinstance(request, ResumeRequest) else 1
    pages = len(request.urls) if isinstance(request, ScrapeRequest) else request.max_pages
    return min(request.concurrency, math.ceil(pages / _PAGES_PER_WORKER))
