"""Parser processes. A document is read in a child of the worker, so a slow or crashing one holds up no other page."""

import asyncio
import os
import pickle
import signal
import sys
from collections import Counter
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from typing import Any

from common import limits
from models.errors import PageError
from models.requests.pages import ReadOptions
from workers.document import Document, Page

HEADER_BYTES = 8  # Each message is a pickle, after its length.
_PER_JOB = 2  # So that a long document does not hold up the job's other documents.
_PER_WORKER = 16
_IDLE_SECONDS = 60


def framed(message: object) -> bytes:
    data = pickle.dumps(message)
    return len(data).to_bytes(HEADER_BYTES) + data


class ParserPool:
    """Starts processes as they are needed, and ends those that stay idle."""

    def __init__(self, ocr_languages: str = "eng") -> None:
        self._environment = os.environ | {"LONGLINE_OCR_LANGUAGES": ocr_languages}
        self._idle: dict[asyncio.subprocess.Process, asyncio.TimerHandle] = {}
        self._busy: Counter[object] = Counter()  # By job.
        self._freed = asyncio.Condition()

    async def extract(self, job: object, document: Document, options: ReadOptions, **flags: bool) -> Page:
        """As `workers.extract.extract`. `job` is any key that is the same for all the documents of one job."""
        own_options = ReadOptions.model_construct(**{name: getattr(options, name) for name in ReadOptions.model_fields})
        fields = {name: document.headers[name] for name in ("content-disposition",) if name in document.headers}
        sent = Document(
            document.url, document.body, document.status_code, document.content_type, document.charset, fields
        )
        async with self._slot(job):
            answer = await self._ask((sent, own_options, flags))
        if isinstance(answer, Page):
            return answer
        raise PageError(*answer, status_code=document.status_code)

    async def close(self) -> None:
        for process in list(self._idle):
            self._end(process)
            await process.wait()

    @asynccontextmanager
    async def _slot(self, job: object) -> AsyncIterator[None]:
        async with self._freed:
            await self._freed.wait_for(lambda: self._has_room(job))
            self._busy[job] += 1
        try:
            yield
        finally:
            self._busy -= Counter([job])
            async with self._freed:
                self._freed.notify_all()

    def _has_room(self, job: object) -> bool:
        """Half of the processes are kept for jobs that have none yet."""
        own, total = self._busy[job], self._busy.total()
        return own < _PER_JOB and total < (_PER_WORKER // 2 if own else _PER_WORKER)

    async def _ask(self, request: object) -> Any:
        process = await self._process()
        assert process.stdin and process.stdout
        try:
            process.stdin.write(framed(request))
            size = int.from_bytes(await process.stdout.readexactly(HEADER_BYTES))
            answer = pickle.loads(await process.stdout.readexactly(size))
        except asyncio.IncompleteReadError:
            status = await process.wait()
            _kill_group(process)  # Its Tesseract may still run.
            return _death(status)
        except BaseException:  # The job was cancelled, or ran out of time.
            self._end(process)
            await process.wait()
            raise
        self._idle[process] = asyncio.get_running_loop().call_later(_IDLE_SECONDS, self._end, process)
        return answer

    async def _process(self) -> asyncio.subprocess.Process:
        while self._idle:
            process, timer = self._idle.popitem()  # The one used last, so that spare ones stay idle and end.
            timer.cancel()
            if process.returncode is None:
                return process
        return await asyncio.create_subprocess_exec(
            *(sys.executable, "-P", "-m", "workers.extract.parser"),
            stdin=asyncio.subprocess.PIPE,
            stdout=asyncio.subprocess.PIPE,
            env=self._environment,
            start_new_session=True,  # Its own process group, which takes in Tesseract.
        )

    def _end(self, process: asyncio.subprocess.Process) -> None:
        if timer := self._idle.pop(process, None):
            timer.cancel()
        if process.returncode is None:
            _kill_group(process)


def _kill_group(process: asyncio.subprocess.Process) -> None:
    with suppress(ProcessLookupError):
        os.killpg(process.pid, signal.SIGKILL)


def _death(status: int) -> tuple[str, str]:
    """The error's code and message."""
    if status == -signal.SIGPROF:
        return "too_large", f"reading the document took over {limits.DOCUMENT_CPU_SECONDS} s of processor time"
    cause = signal.strsignal(-status) if status < 0 else f"exit status {status}"
    memory = f"{limits.DOCUMENT_MEMORY_BYTES >> 30} GiB"
    return "parser_crashed", f"the parser crashed ({cause}); the document is damaged, or needs over {memory} of memory"
