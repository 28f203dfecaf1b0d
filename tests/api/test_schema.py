"""Schemathesis against our own OpenAPI schema."""

from contextlib import suppress
from itertools import product
from unittest import SkipTest

import pytest
import schemathesis
from hypothesis import HealthCheck, given, settings
from hypothesis.errors import Unsatisfiable
from schemathesis.checks import not_a_server_error

from tests.support.stack import Stack

NO_LOOKUPS = """import socket
real = socket.getaddrinfo
def local_only(host, *args, **kwargs):
    if host not in ("127.0.0.1", "localhost"):
        raise socket.gaierror(socket.EAI_NONAME, "unknown")
    return real(host, *args, **kwargs)
socket.getaddrinfo = local_only
"""


@pytest.fixture(scope="module")
def api(tmp_path_factory, postgres):
    """Generated URLs name hosts that are not ours, so no worker runs and no name resolves."""
    folder = tmp_path_factory.mktemp("schema")
    (folder / "sitecustomize.py").write_text(NO_LOOKUPS)
    with Stack(folder, workers=0, PYTHONPATH=str(folder), LONGLINE_DATABASE_URL=postgres.new_database()) as stack:
        stack.ended = stack.submit("crawl", url="127.0.0.1")
        stack.http.post(f"/v1/jobs/{stack.ended}/cancel")
        yield stack


def test_no_request_gets_a_server_error(api):
    schema = schemathesis.openapi.from_url(f"{api.url}/openapi.json").include(path_regex="^/v1/")
    operations = [found.ok() for found in schema.get_all_operations()]
    assert len(operations) > 10
    for operation, mode in product(operations, schemathesis.GenerationMode):

        @given(case=operation.as_strategy(generation_mode=mode))
        @settings(
            max_examples=10, derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
        )
        def check(case):
            if isinstance(case.query, dict):
                case.query.pop("wait", None)  # Nothing ends without a worker.
            if case.method == "GET" and len(str((case.path_parameters or {}).get("job_id", "-"))) % 2 == 0:
                case.path_parameters["job_id"] = api.ended
            case.call_and_validate(checks=[not_a_server_error], timeout=30)

        with suppress(SkipTest, Unsatisfiable):  # An operation without parameters has no invalid form.
            check()
    assert "Traceback" not in api.log
