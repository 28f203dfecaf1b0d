"""The search, code and docs jobs: ask the chosen providers, fuse their answers, and say how each fared."""

import asyncio
import time
from typing import Any

from models.errors import Precondition, Upstream
from models.requests.search import CodeRequest, DocsRequest, LookupRequest, SearchRequest
from workers.errand import Errand, Findings
from workers.search.catalog import PROVIDERS
from workers.search.client import new_session
from workers.search.fusion import fuse
from workers.search.provider import Answer, Provider
from workers.search.reading import read_hits


async def run_search(request: SearchRequest, errand: Errand) -> Findings:
    findings = await _look_up(request, errand)
    if request.extract_count and not await read_hits(findings.results, request, errand):
        findings.stop_reason = "timeout"
    return findings


async def run_code(request: CodeRequest, errand: Errand) -> Findings:
    return await _look_up(request, errand)


async def run_docs(request: DocsRequest, errand: Errand) -> Findings:
    return await _look_up(request, errand)


async def web_search(query: str, limit: int, errand: Errand, backends: list[str] | None = None) -> Findings:
    """At most `limit` web pages, and never more than 100, with none of Kagi's other buckets."""
    findings = await _look_up(SearchRequest(query=query, limit=min(limit, 100), backends=backends or []), errand)
    findings.results = [result for result in findings.results if result["bucket"] == "search"]
    return findings


async def _look_up(request: LookupRequest, errand: Errand) -> Findings:
    errand.providers.check(request)
    choice = errand.providers.choose(request.kind, request.ability, request.backends)
    async with new_session() as session:
        providers = [PROVIDERS[name](session, errand.providers, request) for name in choice.names]
        if choice.mode == "in_turn":
            answers = await _in_turn(providers, errand.deadline)
        else:
            answers = await asyncio.gather(*(provider.ask(errand.deadline) for provider in providers))
    if choice.mode == "all":  # An installed `gh` proves to be logged out only when it is asked.
        answers = [answer for answer in answers if not answer.error or answer.error.code != "missing_key"]
    for answer in answers:
        if answer.error:
            errand.count(f"provider_errors {answer.name}")
    if all(answer.failed for answer in answers):
        raise _failure(answers)

    buckets = fuse({answer.name: answer.hits for answer in answers})
    ranked = [buckets.pop(providers[0].main_bucket(), []), *buckets.values()]
    hits = [hit for bucket in ranked for hit in bucket[: request.limit]]
    summary = {
        "providers": {answer.name: answer.describe() for answer in answers},
        "unapplied": {answer.name: answer.unapplied for answer in answers if answer.unapplied and not answer.failed},
    }
    findings = Findings([hit.result(rank) for rank, hit in enumerate(hits, 1)], summary)
    # Taking turns, a failure that the next provider made good has cost nothing.
    if any(answer.error for answer in (answers[-1:] if choice.mode == "in_turn" else answers)):
        findings.stop_reason = "timeout" if _is_past(errand.deadline) else "provider_failed"
    return findings


async def _in_turn(providers: list[Provider[Any]], deadline: float) -> list[Answer]:
    """Until one answers: first the operator's own SearXNG, then those that take the most of the filters."""
    answers = []
    for provider in sorted(providers, key=lambda provider: (provider.name != "searxng", len(provider.untaken()))):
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
