"""One real stack for all research tests, with every outside service pointed at its double."""

import pytest

from tests.doubles import Doubles
from tests.support.stack import Stack


@pytest.fixture(scope="session")
def running_doubles():
    with Doubles() as doubles:
        yield doubles


@pytest.fixture
def doubles(running_doubles):
    running_doubles.reset()
    running_doubles.give([])
    return running_doubles


@pytest.fixture(scope="session")
def service(tmp_path_factory, running_doubles):
    with Stack(tmp_path_factory.mktemp("research"), workers=1, **running_doubles.env) as stack:
        yield stack


@pytest.fixture
def research(service, site, doubles):
    """Runs a job from the site's front page, by word matching unless told otherwise."""

    def run(query="tide tables", **options):
        return service.run("research", **{"query": query, "seeds": [f"{site.url}/"], "scorer": "words", **options})

    return run
