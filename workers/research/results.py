"""A research job's pages, in the form of results."""

from typing import Any

from models.errors import PageError, Skipped
from workers.document import Document, Page, page_result
from workers.research.pages import Candidate, SourcePage


def read_result(candidate: Candidate, document: Document, page: Page) -> dict[str, Any]:
    return {**page_result(document, page), "requested_url": candidate.url, "depth": candidate.depth, "outcome": "ok"}


def source_result(source: SourcePage) -> dict[str, Any]:
    return {**source.result, "score": round(source.score, 4), "excerpt": source.excerpt}


def failure_result(candidate: Candidate, error: PageError) -> dict[str, Any]:
    return {
        "url": error.url or candidate.url,
        "requested_url": candidate.url,
        "depth": candidate.depth,
        "outcome": "skipped" if isinstance(error, Skipped) else "failed",
        "status_code": error.status_code,
        "error": {"code": error.code, "message": error.message},
    }
