"""Research: gather evidence for a question by following links."""

from typing import ClassVar, Literal, Self

from pydantic import Field, field_validator, model_validator

from common.providers import backend_names
from models.requests.fields import Query, Seconds, ShortText, Url
from models.requests.pages import PageRequest


class ResearchRequest(PageRequest):
    kind: ClassVar[str] = "research"

    query: Query
    seeds: list[Url] = Field(default=[], max_length=100)
    """The pages to start from. Without them, a web search for the query gives the first pages."""
    backends: list[ShortText] = Field(default=[], max_length=20)
    """The providers of that search, or `all`. Without them, the operator's default."""
    depth: int = Field(default=1, ge=0, le=100)
    """Link hops from the first pages. 0 reads only those."""
    max_pages: int = Field(default=12, ge=1, le=1_000)
    """Pages that were read plus pages that failed."""
    batch_size: int = Field(default=6, ge=1, le=100)
    """The most pages that are fetched, then scored, together."""
    order: Literal["best", "breadth"] = "best"
    """`best` follows the most promising link; `breadth` finishes each depth first."""
    scorer: Literal["local", "words", "jev"] = "local"
    """`local` runs a small model and `words` matches words. `jev` sends page text to TypeSafe."""
    site_search: bool = True
    """Also ask the seeds' sites through their own search, which sends them the query's keywords."""
    threshold: float | None = Field(default=None, ge=0, le=1)
    """The score that a link needs to be followed. Without it, the scorer's own."""
    timeout: Seconds = 180

    def start_urls(self) -> list[str]:
        return self.seeds

    @field_validator("backends")
    @classmethod
    def _known_backends(cls, given: list[str]) -> list[str]:
        return backend_names(given, "search")

    @model_validator(mode="after")
    def _one_start(self) -> Self:
        if self.seeds and self.backends:
            raise ValueError("`backends` chooses a web search, but with `seeds` there is none")
        return self
