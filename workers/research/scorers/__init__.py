"""The scorers, and the choice among them."""

import asyncio
import time

from models.requests.research import ResearchRequest
from workers.query import QueryJob
from workers.research.scorers.base import Scorer
from workers.research.scorers.jev import JevScorer
from workers.research.scorers.lexical import LexicalRelevance
from workers.research.scorers.loading import ModelMissing, load_encoder
from workers.research.scorers.local import LocalScorer
from workers.research.scorers.semantic import SemanticRelevance


async def choose_scorer(request: ResearchRequest, job: QueryJob) -> tuple[Scorer, str | None]:
    """The scorer to run, and the reason if it is not the one that was asked for."""
    if request.scorer == "jev":
        return JevScorer(request.query, job), None
    fallback = None
    if request.scorer == "local":
        try:
            encoder = await load_encoder(job.providers.settings.research_model, (job.deadline - time.time()) / 3)
        except ModelMissing as missing:
            fallback = str(missing)
        else:
            meaning = await asyncio.to_thread(SemanticRelevance, request.query, encoder, job.deadline)
            return LocalScorer("local", meaning), None
    return LocalScorer("words", LexicalRelevance(request.query)), fallback
