"""The commands that start a job and follow it."""

import math
from collections.abc import Sequence
from typing import Annotated, Any

import typer

from cli import passages, urllist
from cli.client import Json
from cli.connect import connect
from cli.flags import build, flag, takes
from cli.follow import Follower
from cli.output.options import Detach, Output
from cli.output.terminal import show, show_json
from models.errors import Invalid
from models.requests import CrawlRequest, JobRequest, MapRequest, ScrapeRequest
from models.requests.research import ResearchRequest
from models.requests.search import CodeRequest, DocsRequest, SearchRequest

_PAGES_PER_WORKER = 25  # Fewer are read before another worker has started.

Url = Annotated[str, typer.Argument(metavar="URL", help="Where to start: a page or a sitemap. No scheme means https.")]
Words = Annotated[list[str], typer.Argument(metavar="QUERY", help="Several words need no quotes.")]


@takes(CrawlRequest, Output, without={"url"})
def crawl(url: Url, detach: Detach = False, **options: Any) -> None:
    """Read a whole site into Markdown. Ctrl-C stops it and keeps what was saved."""
    _submit([build(CrawlRequest, options, url=url)], detach, options)


@takes(MapRequest, Output, without={"url"})
def map_(url: Url, detach: Detach = False, **options: Any) -> None:
    """List a site's URLs, from its sitemaps and links."""
    _submit([build(MapRequest, options, url=url)], detach, options)


@takes(ScrapeRequest, Output, without={"urls"})
def scrape(
    sources: Annotated[
        list[str] | None, typer.Argument(metavar="URL...", help="URLs, or files that list them; - is standard input.")
    ] = None,
    detach: Detach = False,
    **options: Any,
) -> None:
    """Read pages into Markdown."""
    _submit([build(ScrapeRequest, options, urls=urllist.expand(sources or []))], detach, options)


@takes(SearchRequest, Output, without={"query"})
def search(words: Words, detach: Detach = False, **options: Any) -> None:
    """Search the web. The options for pages say how the hits of --extract-count are read."""
    _submit([build(SearchRequest, options, query=" ".join(words))], detach, options)


@takes(ResearchRequest, Output, without={"query"})
def research(
    queries: Annotated[
        list[str], typer.Argument(metavar="QUERY...", help="Each question in quotes. They run at once.")
    ],
    detach: Detach = False,
    **options: Any,
) -> None:
    """Gather evidence for a question by following links. It prints excerpts; --json and -o give the full text."""
    _submit([build(ResearchRequest, options, query=query) for query in queries], detach, options)


@takes(CodeRequest, Output, without={"query"})
def code(words: Words, detach: Detach = False, **options: Any) -> None:
    """Search public code."""
    _submit([build(CodeRequest, options, query=" ".join(words))], detach, options)


@takes(DocsRequest, Output, without={"query"})
def docs(
    words: Words,
    job: Annotated[str | None, typer.Option(metavar="ID", help="Search the pages that this job has read.")] = None,
    detach: Detach = False,
    **options: Any,
) -> None:
    """Search a library's docs, or with --job the pages of a crawl."""
    request = build(DocsRequest, options, query=" ".join(words))
    if job is None:
        return _submit([request], detach, options)
    given = {name for name, value in {**options, "detach": detach}.items() if value not in (None, False)}
    if unfit := given - {"limit", "json", "jsonl", "quiet"}:
        raise Invalid("invalid_request", f"{flag(min(unfit))} does not go with --job")
    passages.search(job, request.query, request.limit, Output.of(options))


def _submit(requests: Sequence[JobRequest], detach: bool, options: dict[str, Any]) -> None:
    output = Output.of(options)
    if "screenshot" in getattr(requests[0], "formats", ()) and output.is_text and not detach:
        raise Invalid("invalid_request", "A screenshot needs -o DIR, --json or --jsonl")
    posts = [(f"/v1/{request.kind}", request.model_dump(mode="json", exclude_unset=True)) for request in requests]
    run(posts, output, detach, sum(map(_useful_workers, requests)))


def _useful_workers(request: JobRequest) -> int:
    if not isinstance(request, CrawlRequest | MapRequest | ScrapeRequest):
        return 1
    pages = len(request.urls) if isinstance(request, ScrapeRequest) else request.max_pages
    return min(request.concurrency, math.ceil(pages / _PAGES_PER_WORKER))


def run(posts: list[tuple[str, Json]], output: Output, detach: bool, workers: int) -> None:
    """Start a job with each post, and follow them all."""
    several = len(posts) > 1
    sinks = output.sinks(several)  # First, so that a folder that cannot be written to costs no job.
    with connect(workers=workers, detach=detach) as client:
        follower = Follower(client, output, sinks)
        with follower.in_charge():
            jobs = follower.start(posts)
            if not detach:
                follower.deliver(jobs)
            elif output.json:
                objects = [{"job": job, "results": []} for job in jobs]
                show_json(objects if several else objects[0])
            else:
                show("\n".join(job["id"] for job in jobs))
