"""The program that a parser process runs: it answers `ParserPool`'s requests, one at a time."""

import logging
import os
import pickle
import resource
import signal
import sys
import threading
from contextlib import suppress
from queue import SimpleQueue
from typing import BinaryIO

from common import limits
from models.errors import PageError
from workers.document import Page
from workers.extract import extract
from workers.extract.processes import HEADER_BYTES, framed


def main() -> None:
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # Whatever a library prints must not get among the replies.
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    with suppress(ValueError):  # The system's own limit is lower.
        resource.setrlimit(resource.RLIMIT_DATA, (limits.DOCUMENT_MEMORY_BYTES,) * 2)
    requests: SimpleQueue[bytes] = SimpleQueue()
    threading.Thread(target=_listen, args=(sys.stdin.buffer, requests), daemon=True).start()
    while True:
        replies.write(framed(_answer(requests.get())))
        replies.flush()


def _listen(pipe: BinaryIO, requests: SimpleQueue[bytes]) -> None:
    """The pipe closes however the worker ends, even by SIGKILL. This process and its Tesseract then end too."""
    while header := pipe.read(HEADER_BYTES):
        requests.put(pipe.read(int.from_bytes(header)))
    os.killpg(os.getpid(), signal.SIGKILL)


def _answer(request: bytes) -> Page | tuple[str, str]:
    document, options, flags = pickle.loads(request)
    signal.setitimer(signal.ITIMER_PROF, limits.DOCUMENT_CPU_SECONDS)  # Its signal ends the process, even in C code.
    try:
        return extract(document, options, **flags)
    except PageError as error:
        return error.code, error.message
    except MemoryError:
        return "too_large", f"reading the document takes over {limits.DOCUMENT_MEMORY_BYTES >> 30} GiB of memory"
    except Exception as error:
        logging.getLogger(__name__).exception("A document's parser failed")
        return "parser_crashed", f"the parser failed with {type(error).__name__}"


if __name__ == "__main__":
    main()
