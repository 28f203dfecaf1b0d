import asyncio
import signal
import subprocess
import sys

import psutil
import pytest

from models.errors import PageError
from models.requests.pages import ReadOptions
from tests.support.documents import make_pdf
from tests.support.servers import until
from workers.document import Document
from workers.extract.processes import ParserPool, framed

SHORT = make_pdf([("R", 10, 72, 700, "High water at noon.")])


def parsers(parent=None):
    children = psutil.Process(parent).children()
    return [child for child in children if is_alive(child) and "workers.extract.parser" in child.cmdline()]


def is_alive(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


@pytest.fixture
async def pool():
    pool = ParserPool()
    yield pool
    await pool.close()


async def text_of(pool, job, body=SHORT):
    page = await pool.extract(job, Document("https://site.test/a", body), ReadOptions())
    return page.formats["markdown"]


async def stalled(pool, job):
    """A document that never ends, and its process."""
    await text_of(pool, job)
    [process] = [process for process in parsers() if process.status() != psutil.STATUS_STOPPED]
    process.suspend()
    task = asyncio.create_task(text_of(pool, job))
    await asyncio.sleep(0)
    return task, process


async def test_a_document_that_stalls_or_crashes_fails_alone(pool):
    task, process = await stalled(pool, "one")
    assert await text_of(pool, "one") == await text_of(pool, "other") == "High water at noon."
    process.kill()
    with pytest.raises(PageError, match=r"crashed \(Killed") as caught:
        await task
    assert caught.value.code == "parser_crashed"
    with pytest.raises(PageError, match="damaged"):
        await text_of(pool, "one", b"%PDF-1.7")
    assert len(parsers()) == 1


async def test_cancelling_ends_the_process(pool):
    task, process = await stalled(pool, "one")
    task.cancel()
    await asyncio.gather(task, return_exceptions=True)
    await asyncio.to_thread(until, lambda: not is_alive(process))


def test_a_document_that_takes_too_long_ends_its_process():
    program = (
        "from common import limits; limits.DOCUMENT_CPU_SECONDS = 0.02; import workers.extract.parser as p; p.main()"
    )
    document = Document("https://site.test/a", make_pdf(*[[("R", 10, 72, 700, "Tides.")]] * 4_000))
    with subprocess.Popen([sys.executable, "-c", program], stdin=subprocess.PIPE, start_new_session=True) as parser:
        parser.stdin.write(framed((document, ReadOptions(), {})))
        parser.stdin.flush()
        assert parser.wait(30) == -signal.SIGPROF


WORKER = """
import asyncio, sys
from models.requests.pages import ReadOptions
from workers.document import Document
from workers.extract.processes import ParserPool
asyncio.run(ParserPool().extract(1, Document("https://site.test/", open(sys.argv[1], "rb").read()), ReadOptions()))
"""


def test_a_killed_worker_leaves_no_parser_or_tesseract(tmp_path, monkeypatch):
    (tmp_path / "scan.pdf").write_bytes(make_pdf(["0 0 9 9 re f"] * 20))
    (tmp_path / "tesseract").write_text("#!/bin/sh\nexec /bin/sleep 100\n")
    (tmp_path / "tesseract").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    with subprocess.Popen([sys.executable, "-c", WORKER, tmp_path / "scan.pdf"]) as worker:
        try:
            until(lambda: len(psutil.Process(worker.pid).children(recursive=True)) == 2)
            family = psutil.Process(worker.pid).children(recursive=True)
        finally:
            worker.kill()
    until(lambda: not any(map(is_alive, family)))
