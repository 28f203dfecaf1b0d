"""One stack with keys and provider doubles, and the tools as plain HTTP gives them."""

import asyncio
import re

import orjson
import pytest

from models.store.callers import keys
from tests.doubles import Doubles
from tests.support.servers import until
from tests.support.stack import Stack

KEY = "agents-test-key-0123456789"


@pytest.fixture(scope="session")
def _doubles():
    with Doubles() as doubles:
        yield doubles


@pytest.fixture
def doubles(_doubles):
    _doubles.reset()
    return _doubles


@pytest.fixture(scope="session")
def service(tmp_path_factory, _doubles):
    env = _doubles.env | {"LONGLINE_API_KEY": KEY, "HF_HUB_OFFLINE": "1"}
    env["LONGLINE_OCR_LANGUAGES"] = "zzz"  # Tesseract lacks it, so scanned pages stay unread.
    with Stack(tmp_path_factory.mktemp("agents"), workers=1, **env) as stack:
        yield stack


def new_key(stack):
    with stack.db.transaction() as conn:
        return keys.create(conn, "agent")["key"]


class Said:
    """A tool's reply, checked against the bounds that every reply has."""

    def __init__(self, result):
        self.text, self.data = result["content"][0]["text"], result["structuredContent"]
        self.is_error, self.results = result["isError"], self.data["results"]
        assert len(self.text.encode()) <= 50_000 and len(self.text.splitlines()) <= 2_000
        assert len(orjson.dumps(self.data)) <= 50_000

    @property
    def ours(self):
        """The text that is not marked as untrusted."""
        return re.sub(r"<(untrusted-[0-9a-f]{8})>.*?</\1>", "", self.text, flags=re.S)

    @property
    def urls(self):
        return [result["url"] for result in self.results]


def caller_of(stack):
    def call(tool, arguments=(), **more):
        reply = stack.http.post(f"/v1/tools/{tool}", json=dict(arguments, **more))
        return Said(reply.raise_for_status().json())

    return call


@pytest.fixture
def call(service):
    return caller_of(service)


async def hang(_):
    await asyncio.Event().wait()


def job_at(stack, url):
    jobs = stack.http.get("/v1/jobs").json()["jobs"]
    return next(job for job in jobs if url in (job["request"].get("url"), *job["request"].get("urls", ())))


def wait_cancelled(stack, url):
    until(lambda: job_at(stack, url)["status"] == "cancelled", 20)
