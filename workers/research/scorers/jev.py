"""Scoring by TypeSafe's Jev. The query and excerpts of the pages leave the machine."""

import asyncio
import heapq
import json
import time
from collections.abc import Iterator, Sequence

from common.urls import mask
from workers.query import QueryJob
from workers.research.pages import Candidate, SourcePage
from workers.research.scorers.base import Mentions
from workers.research.scorers.lexical import LexicalRelevance
from workers.search.client import Client, new_session
from workers.search.reply import ProviderError, ProviderReply

MODEL = "jev-latest"
CALL_SECONDS = 60
REQUEST_TOKENS = 24_000
QUESTION_TOKENS = 40
BYTES_PER_TOKEN = 3.7
PAGE_PASSAGES = 12
LINKS_PER_BATCH = 2_000

Item = tuple[SourcePage | Candidate, dict[str, str]]  # What is rated, and what Jev is shown of it.


class JevClient(Client):
    name = "jev"
    trace_header = "x-typesafe-request-id"

    def error_in(self, reply: ProviderReply) -> ProviderError | None:
        if reply.status == 200:
            return None
        is_long = reply.status == 400 and "max_tokens_exceeded" in reply.text
        error = self.reply_error(reply, "max_tokens_exceeded" if is_long else None)
        if milliseconds := reply.number("retry-after-ms"):
            error.retry_after = milliseconds / 1_000
        return error


class JevScorer:
    """Word matching picks what Jev is shown of a long page, and the excerpts. The scores are Jev's alone."""

    name = "jev"
    threshold = 0.5

    def __init__(self, query: str, job: QueryJob) -> None:
        job.providers.require(self.name)
        self._query = query
        self._job = job
        self._words = LexicalRelevance(query)
        self._usage = {"input_tokens": 0, "output_tokens": 0}

    async def score_batch(self, sources: Sequence[SourcePage], mentions: Mentions) -> None:
        items = await asyncio.to_thread(self._describe, sources, mentions)
        async with new_session() as session, asyncio.timeout(self._job.deadline - time.time()):
            for part in _by_size(items):
                await self._ask(JevClient(session, self._job.providers), part)

    async def rerank(self, sources: Sequence[SourcePage]) -> None:
        """Nothing to do: Jev scores each page once."""

    def usage(self) -> dict[str, int]:
        return self._usage

    def _describe(self, sources: Sequence[SourcePage], mentions: Mentions) -> list[Item]:
        items: list[Item] = []
        for source in sources:
            best = source.best_passages(self._words.estimate, PAGE_PASSAGES)
            source.excerpt = best[0].text if best else source.title
            text = "\n".join(map(str, dict.fromkeys([*source.passages[:1], *best])))
            items.append((source, {"url": _shown(source.result["url"]), "title": source.title, "text": text}))
        # A link is asked about again only when it has a new mention.
        fresh = {
            candidate: sorted({m.text for _, m in described}.difference(candidate.descriptions))
            for candidate, described in mentions.items()
        }
        rated = [
            (max(zip(self._words.estimate(texts), texts, strict=True)), candidate)
            for candidate, texts in fresh.items()
            if texts
        ]
        for (_, text), candidate in heapq.nlargest(LINKS_PER_BATCH, rated, key=lambda pair: pair[0][0]):
            candidate.descriptions |= dict.fromkeys(fresh[candidate], 1)
            items.append((candidate, {"url": _shown(candidate.url), "text": text}))
        return items

    async def _ask(self, client: JevClient, items: list[Item]) -> None:
        state: dict[str, dict[str, dict[str, str]]] = {"pages": {}, "links": {}}
        questions = {}
        for number, (subject, shown) in enumerate(items):
            if isinstance(subject, SourcePage):
                name, group, question = f"p{number}", "pages", "Does {} help answer the query?"
            else:
                name, group, question = f"l{number}", "links", "Is {} likely to lead to an answer to the query?"
            state[group][name] = shown
            questions[name] = {"type": "noul", "instructions": question.format(f"{group}.{name}")}
        body = {"model": MODEL, "state": {"query": self._query, **state}, "questions": questions}
        try:
            async with client.time_limit(CALL_SECONDS):
                reply = (await client.call(f"{client.url}/v1/systemone", body=body)).data
                for name, (subject, _) in zip(questions, items, strict=True):
                    subject.score = max(subject.score, min(1, float(reply["answers"][name]["noul"])))
                for count in self._usage:
                    self._usage[count] += int((reply.get("usage") or {}).get(count) or 0)
        except ProviderError as error:
            if error.code != "max_tokens_exceeded" or len(items) == 1:
                raise
            await self._ask(client, items[: len(items) // 2])
            await self._ask(client, items[len(items) // 2 :])


def _shown(url: str) -> str:
    return mask(url)[:300]


def _by_size(items: list[Item]) -> Iterator[list[Item]]:
    part: list[Item] = []
    size = 0.0
    for item in items:
        tokens = QUESTION_TOKENS + len(json.dumps(item[1], ensure_ascii=False).encode()) / BYTES_PER_TOKEN
        if part and size + tokens > REQUEST_TOKENS:
            yield part
            part, size = [], 0
        part.append(item)
        size += tokens
    if part:
        yield part
