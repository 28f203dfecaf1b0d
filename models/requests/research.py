"""Research: gather evidence for a question by following links."""

from typing import ClassVar

from pydantic import Field

from models.requests.fields import Query, Seconds, Url
from models.requests.pages import PageRequest


class ResearchRequest(PageRequest):
    kind: ClassVar[str] = "research"

    query: Query
    seeds: list[Url] = Field(default=[], max_length=100)
    timeout: Seconds = 180

    def start_urls(self) -> list[str]:
        return self.seeds
