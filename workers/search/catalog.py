"""The adapter of each search service in `common.providers.SERVICES`."""

from typing import Any

from workers.search.code.github import GitHub
from workers.search.code.grepapp import GrepApp
from workers.search.code.sourcegraph import Sourcegraph
from workers.search.docs.context7 import Context7
from workers.search.provider import Provider
from workers.search.web.brave import Brave
from workers.search.web.duckduckgo import DuckDuckGo
from workers.search.web.exa import Exa
from workers.search.web.firecrawl import Firecrawl
from workers.search.web.kagi import Kagi
from workers.search.web.keenable import Keenable
from workers.search.web.parallel import Parallel
from workers.search.web.searxng import SearXNG

_ADAPTERS: list[type[Provider[Any]]] = [
    *(Brave, DuckDuckGo, Exa, Firecrawl, Kagi, Keenable, Parallel, SearXNG),
    *(GitHub, GrepApp, Sourcegraph, Context7),
]
PROVIDERS = {adapter.name: adapter for adapter in _ADAPTERS}
