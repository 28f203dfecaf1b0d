"""One request schema for each kind of job. Every interface (HTTP, CLI, MCP, Firecrawl) ends in these."""

from models.requests.crawl import CrawlRequest, MapRequest, ScrapeRequest
from models.requests.job import JobRequest
from models.requests.research import ResearchRequest
from models.requests.search import CodeRequest, DocsRequest, SearchRequest

__all__ = ["KINDS", "CrawlRequest", "JobRequest", "MapRequest", "ScrapeRequest"]

KINDS: dict[str, type[JobRequest]] = {
    schema.kind: schema
    for schema in (CrawlRequest, ScrapeRequest, MapRequest, SearchRequest, ResearchRequest, CodeRequest, DocsRequest)
}
