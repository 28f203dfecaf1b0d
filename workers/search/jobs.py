"""The search, code and docs jobs: ask the chosen providers, fuse their answers, and summarise each one's outcome."""

import asyncio
import time
from typing import Any

from models.errors import Precondition, Upstream
from models.requests.search import LookupRequest, SearchRequest
from workers.query import QueryJob, QueryOutput
from workers.search.catalog import PROVIDERS
from workers.search.client import new_session
from workers.search.fusion import fuse
from workers.search.provider import Answer, Provider
from workers.search.scraping import read_hits


async def run_search(request: SearchRequest, job: QueryJob) -> QueryOutput:
    output = await look_up(request, job)
    if request.extract_count and not await read_hits(output.results, request, job):
        output.stop_reason = "timeout"
    return output


async def web_search(query: str, limit: int, job: QueryJob, backends: list[str] | None = None) -> QueryOutput:
    """At most `limit` web pages, and never more than 100, with none of Kagi's other buckets."""
    output = await look_up(SearchRequest(query=query, limit=min(limit, 100), backends=backends or []), job)
    output.results = [result for result in output.results if result["bucket"] == "search"]
    return output


async def look_up(request: LookupRequest, job: QueryJob) -> QueryOutput:
    """The providers' hits, which are the whole of a code or docs job."""
    job.providers.check(request)
    choice = job.providers.choose(request.kind, request.ability, request.backends)
    async with new_session() as session:
        providers = [PROVIDERS[name](session, job.providers, request) for name in choice.names]
        if choice.mode == "in_turn":
            answers = await _in_turn(providers, job.deadline)
        else:
            answers = await asyncio.gather(*(provider.ask(job.deadline) for provider in providers))
    if choice.mode == "all":  # An installed `gh` proves to be logged out only when it is asked.
        answers = [answer for answer in answers if not answer.error or answer.error.code != "missing_key"]
    for answer in answers:
        if answer.error:
            job.count(f"provider_errors {answer.name}")
    if all(answer.failed for answer in answers):
        raise _failure(answers)

    buckets = fuse({answer.name: answer.hits for answer in answers})
    ranked = [buckets.pop(providers[0].main_bucket(), []), *buckets.values()]
    hits = [hit for bucket in ranked for hit in bucket[: request.limit]]
    summary = {
        "providers": {answer.name: answer.describe() for answer in answers},
        "unapplied": {answer.name: answer.unapplied for answer in answers if answer.unapplied and not answer.failed},
    }
    output = QueryOutput([hit.result(rank) for rank, hit in enumerate(hits, 1)], summary)
    # When providers are fallbacks for each other, only the last one's error means that hits are missing.
    if any(answer.error for answer in (answers[-1:] if choice.mode == "in_turn" else answers)):
        output.stop_reason = "timeout" if _is_past(job.deadline) else "provider_failed"
    return output


async def _in_turn(providers: list[Provider[Any]], deadline: float) -> list[Answer]:
    """Ask until one answers: first the operator's own SearXNG, then those that support the most of the filters."""
    answers = []
    for provider in sorted(providers, key=lambda provider: (provider.name != "searxng", len(provider.unsupported()))):
        answers.append(await provider.ask(deadline))
        if not answers[-1].failed or _is_past(deadline):
            break
    return answers


def _is_past(deadline: float) -> bool:
    return time.time() > deadline - 0.01  # The event loop's timers may fire a little early.


def _failure(answers: list[Answer]) -> Upstream | Precondition:
    errors = [answer.error for answer in answers if answer.error]
    kind = Precondition if all(isinstance(error, Precondition) for error in errors) else Upstream
    code = errors[0].code if len({error.code for error in errors}) == 1 else "provider_error"
    wait = min((error.retry_after for error in errors if error.retry_after), default=None)
    return kind(code, " | ".join(error.message for error in errors), retry_after=wait)
