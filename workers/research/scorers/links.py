"""The local scorer's view of unread pages: what the links to them say, and which pages those links are on."""

import heapq
import re
from collections.abc import Iterable, Sequence
from itertools import chain
from urllib.parse import unquote, urlsplit

from common.words import words_of
from workers.research.pages import Candidate, Mention, SourcePage
from workers.research.scorers.base import Match, Mentions, Relevance, coverage, weigh_best
from workers.research.scorers.hubs import hub_score, is_wiki_tool

# These bound the model's work: only so many candidates get a full score, and the others keep their estimate.
MIN_MATCHED = 50
MAX_MATCHED = 400
MATCHED_SHARE = 0.2
DESCRIPTIONS_PER_CANDIDATE = 3
ESTIMATE_WEIGHT = 0.6

# The parts of a candidate's score.
MEANING_WEIGHTS = (0.34, 0.28)  # Its two best descriptions.
COVERAGE_WEIGHT = 0.3  # The query's terms in any of them.
SEARCH_WEIGHT = 0.25
PARENT_WEIGHT = 0.25  # The best page that links to it.

PROSE_MENTION_WEIGHT = 0.85  # A list says what a page is about. Prose around a link is mostly about something else.
FEW_LINKS = 30  # A page with this many links passes half of its score on to them.
OFFSITE_WEIGHT = 0.6
WIKI_TOOL_WEIGHT = 0.3
RELEVANCE_IN_HUB_SCORE = 0.3

_URL_NOISE = frozenset({"html", "htm", "php", "aspx", "md", "index"})


def score_links(relevance: Relevance, mentions: Mentions) -> None:
    """Raise each candidate's `score` and `hub_score` to what its new mentions justify."""
    for link, new in mentions.items():
        link.descriptions |= _descriptions(link, new)
    texts = list(dict.fromkeys(chain(*(link.descriptions for link in mentions))))
    estimates = dict(zip(texts, relevance.estimate(texts), strict=True))
    described: dict[Candidate, float] = {}
    for link in mentions:
        best = heapq.nlargest(DESCRIPTIONS_PER_CANDIDATE, link.descriptions, key=estimates.__getitem__)
        link.descriptions = {text: link.descriptions[text] for text in best}
        described[link] = ESTIMATE_WEIGHT * max(map(estimates.__getitem__, best), default=0)
    count = min(MAX_MATCHED, MIN_MATCHED + int(MATCHED_SHARE * len(texts)))
    chosen = heapq.nlargest(count, mentions, key=lambda link: described[link] + SEARCH_WEIGHT * link.search_score)
    matches = relevance.match(chain(*(link.descriptions for link in chosen)))
    described |= {link: _described(link, matches) for link in chosen}
    for link, new in mentions.items():
        _raise_scores(link, described[link], new)


def _described(link: Candidate, matches: dict[str, Match]) -> float:
    meanings = [weight * matches[text].meaning for text, weight in link.descriptions.items()]
    return weigh_best(meanings, MEANING_WEIGHTS) + COVERAGE_WEIGHT * coverage(
        map(matches.__getitem__, link.descriptions)
    )


def _raise_scores(link: Candidate, described: float, mentions: Sequence[tuple[SourcePage, Mention]]) -> None:
    parent = max(source.score / (1 + source.link_count / FEW_LINKS) for source, _ in mentions)
    weight = OFFSITE_WEIGHT if link.is_offsite else 1
    score = min(1, described + SEARCH_WEIGHT * link.search_score + PARENT_WEIGHT * parent)
    link.score = max(link.score, weight * score * (WIKI_TOOL_WEIGHT if is_wiki_tool(link.url) else 1))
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
