"""The local scorer's view of unread pages: what the links to them say, and which pages those links are on."""

import heapq
import re
from collections.abc import Iterable, Sequence
from itertools import chain
from urllib.parse import unquote, urlsplit

from common.words import words_of
from workers.research.pages import Candidate, Mention, SourcePage
from workers.research.scorers.base import Mentions, Relevance, weigh_best
from workers.research.scorers.hubs import hub_score

# These bound the model's work: only so many mentions get a full score, and the others keep their estimate.
MIN_MENTIONS = 50
MAX_MENTIONS = 800
EMBEDDED_SHARE = 0.2
MENTIONS_PER_CANDIDATE = 3
ESTIMATE_WEIGHT = 0.7

MENTION_WEIGHTS = (0.72, 0.2)
LEXICAL_SHARE = 0.05
PROSE_MENTION_WEIGHT = 0.85  # A list says what a page is about. Prose around a link is mostly about something else.
PARENT_WEIGHT = 0.3
FEW_LINKS = 30  # A page with this many links passes half of its score on to them.
OFFSITE_WEIGHT = 0.6
RELEVANCE_IN_HUB_SCORE = 0.3

_URL_NOISE = frozenset({"html", "htm", "php", "aspx", "md", "index"})


def score_links(relevance: Relevance, mentions: Mentions) -> None:
    """Raise each candidate's `score` and `hub_score` to what its new mentions justify."""
    descriptions = {link: _descriptions(link, new) for link, new in mentions.items()}
    texts = list(dict.fromkeys(chain(*descriptions.values())))
    estimates = dict(zip(texts, relevance.estimate(texts), strict=True))
    best = {
        link: heapq.nlargest(MENTIONS_PER_CANDIDATE, own, key=estimates.__getitem__)
        for link, own in descriptions.items()
    }
    count = min(MAX_MENTIONS, MIN_MENTIONS + int(EMBEDDED_SHARE * len(texts)))
    chosen = heapq.nlargest(count, dict.fromkeys(chain(*best.values())), key=estimates.__getitem__)
    exact = dict(zip(chosen, relevance.score(chosen, LEXICAL_SHARE), strict=True))
    for link, new in mentions.items():
        scores = [descriptions[link][text] * exact.get(text, ESTIMATE_WEIGHT * estimates[text]) for text in best[link]]
        _raise_scores(link, weigh_best(scores, MENTION_WEIGHTS), new)


def _raise_scores(link: Candidate, described: float, mentions: Sequence[tuple[SourcePage, Mention]]) -> None:
    parent = max(source.score / (1 + source.link_count / FEW_LINKS) for source, _ in mentions)
    weight = OFFSITE_WEIGHT if link.is_offsite else 1
    link.score = max(link.score, weight * min(1, described + PARENT_WEIGHT * parent))
    if hub := max(hub_score(link, mention.label, source) for source, mention in mentions):
        link.hub_score = max(link.hub_score, weight * hub + RELEVANCE_IN_HUB_SCORE * link.score)


def _descriptions(link: Candidate, mentions: Iterable[tuple[SourcePage, Mention]]) -> dict[str, float]:
    """The text of each mention, with the words of the address that it lacks, and the weight to give it."""
    words = [word for word in words_of(_name(link.url).casefold().replace("_", " ")) if word not in _URL_NOISE]
    weights: dict[str, float] = {}
    for source, mention in mentions:
        if _is_tool_of(source, link.url):
            continue
        known = mention.text.casefold()
        more = " ".join(word for word in words if word not in known)
        text = f"{mention.text} ({more})" if more else mention.text
        weights[text] = max(weights.get(text, 0), 1 if mention.is_entry else PROSE_MENTION_WEIGHT)
    return weights


def _name(url: str) -> str:
    return unquote(urlsplit(url).path).rstrip("/").rpartition("/")[2][:80]


def _is_tool_of(source: SourcePage, url: str) -> bool:
    """Whether a link leads to the page's own history, print view, share form or the like.

    Such an address repeats the page's name, so it would score as well as the page itself.
    """
    page = source.result["url"]
    name = _name(page)
    # File names such as index.html recur in every folder, and a longer path is a page of its own.
    if not name or "." in name[-5:] or url.startswith(page.rstrip("/") + "/"):
        return False
    return bool(re.search(rf"[/=]{re.escape(name)}/?([?&]|$)", unquote(url)))
