"""Every SDK here is given the stack's address: without one, it would call the hosted service."""

import pytest
from firecrawl import AsyncFirecrawl, Firecrawl

from tests.doubles import Doubles
from tests.support.stack import Stack

KEY = "fc-test-key"


@pytest.fixture(scope="session")
def all_doubles():
    with Doubles() as doubles:
        yield doubles


@pytest.fixture
def doubles(all_doubles):
    all_doubles.reset()
    return all_doubles


@pytest.fixture(scope="session")
def server(tmp_path_factory, all_doubles):
    env = all_doubles.env | {"LONGLINE_API_KEY": KEY, "LONGLINE_SEARCH_BACKEND": "brave"}
    env |= {"LONGLINE_WEBHOOK_SECRET": "hook-secret", "LONGLINE_RETENTION_DAYS": "1"}
    with Stack(tmp_path_factory.mktemp("firecrawl"), workers=1, **env) as stack:
        stack.key = KEY
        yield stack


@pytest.fixture
def sdk(server):
    return Firecrawl(api_key=KEY, api_url=server.url)


@pytest.fixture
def async_sdk(server):
    return AsyncFirecrawl(api_key=KEY, api_url=server.url)
