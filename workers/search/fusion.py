"""Reciprocal rank fusion: several providers' rankings become one."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace

from workers.search.hit import Hit

DAMPING = 60  # The usual constant: agreement between providers counts for more than first place in one.


def fuse(rankings: Mapping[str, Sequence[Hit]]) -> dict[str, list[Hit]]:
    """The merged hits of each bucket, best first. Ties go to the provider that comes first."""
    buckets: dict[str, dict[str, Hit]] = {}
    for provider, hits in rankings.items():
        ranks = Counter[str]()
        for hit in hits:
            ranks[hit.bucket] += 1
            merged = buckets.setdefault(hit.bucket, {}).setdefault(hit.identity, replace(hit, providers=[], score=0))
            merged.providers.append(provider)
            merged.score += 1 / (DAMPING + ranks[hit.bucket])
            _complete(merged, hit)
    return {name: sorted(hits.values(), key=lambda hit: -hit.score) for name, hits in buckets.items()}


def _complete(merged: Hit, other: Hit) -> None:
    if merged.url.startswith("http:") and other.url.startswith("https:"):
        merged.url = other.url
    merged.title = merged.title or other.title
    merged.published = merged.published or other.published
    merged.metadata = other.metadata | merged.metadata
    if other.fields.get("line") and not merged.fields.get("line"):  # A line belongs with its own link and snippet.
        merged.url, merged.snippet, merged.fields = other.url, other.snippet, other.fields
    merged.snippet = merged.snippet or other.snippet
