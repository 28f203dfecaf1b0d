"""The scorers, and the choice among them."""

from models.requests import ResearchRequest
from workers.errand import Errand
from workers.research.scorers.base import Scorer
from workers.research.scorers.local import LocalScorer
from workers.research.scorers.words import Words


async def choose_scorer(request: ResearchRequest, errand: Errand) -> tuple[Scorer, str | None]:
    """The scorer to run, and the reason if it is not the one that was asked for."""
    return LocalScorer("words", Words(request.query), 0.02), None
