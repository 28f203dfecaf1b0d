"""The embedded broker: a kombu transport whose queues are folders and whose messages are files.

Unlike kombu's own filesystem transport, it publishes by renaming, so no reader sees half a message;
nothing passes through the system's temporary folder; listeners are woken and do not poll;
and a dead one's queue is removed.
"""

import contextlib
import math
import os
import selectors
import shutil
import time
import uuid
from functools import cached_property
from pathlib import Path
from queue import Empty
from typing import Any
from urllib.parse import quote

import psutil
from kombu.transport import virtual
from kombu.utils.json import dumps, loads


class Channel(virtual.Channel):  # type: ignore[misc]
    supports_fanout = True

    @cached_property
    def _root(self) -> Path:
        return Path(self.connection.client.transport_options["folder"])

    @cached_property
    def _listed(self) -> dict[str, list[str]]:
        """Each queue's messages when it was last listed, oldest last. A long queue is slow to list for each one."""
        return {}

    def _folder(self, kind: str, name: str) -> str:
        return f"{self._root}/{kind}-{quote(name, safe='@')}"

    def _write(self, folder: str, name: str, value: Any) -> None:
        Path(folder).mkdir(mode=0o700, exist_ok=True)
        draft = self._root / f"draft-{uuid.uuid4().hex}"
        try:
            draft.write_text(dumps(value))
            draft.rename(f"{folder}/{name}")
        finally:
            draft.unlink(missing_ok=True)

    def _names(self, folder: str) -> list[str]:
        try:
            return [path.name for path in Path(folder).iterdir()]
        except FileNotFoundError:
            return []

    def _put(self, queue: str, message: Any, **_: Any) -> None:
        self._write(self._folder("queue", queue), f"{time.monotonic_ns():020}-{os.getpid()}", message)
        self._wake(self._folder("listeners", queue))

    def _wake(self, folder: str) -> None:
        for name in self._names(folder):
            with contextlib.suppress(OSError):  # Its listener is gone, or its pipe is full.
                pipe = os.open(f"{folder}/{name}", os.O_WRONLY | os.O_NONBLOCK)
                try:
                    os.write(pipe, b".")
                finally:
                    os.close(pipe)

    def basic_consume(self, queue: str, *args: Any, **kwargs: Any) -> Any:
        folder = Path(self._folder("listeners", queue))
        folder.mkdir(mode=0o700, exist_ok=True)
        with contextlib.suppress(FileExistsError):
            (folder / self.connection.wakeup_pipe.name).hardlink_to(self.connection.wakeup_pipe)
        return super().basic_consume(queue, *args, **kwargs)

    def _get(self, queue: str, timeout: float | None = None) -> Any:
        folder = self._folder("queue", queue)
        while names := self._listed.get(queue) or sorted(self._names(folder), reverse=True):
            self._listed[queue] = names
            with contextlib.suppress(FileNotFoundError):  # The reader that removes the file gets the message.
                path = Path(folder, names.pop())
                text = path.read_text()
                path.unlink()
                return loads(text)
        raise Empty

    def _size(self, queue: str) -> int:
        return len(self._names(self._folder("queue", queue)))

    def _purge(self, queue: str) -> int:
        size = self._size(queue)
        shutil.rmtree(self._folder("queue", queue), ignore_errors=True)
        return size

    def _queue_bind(self, exchange: str, routing_key: str, pattern: str | None, queue: str) -> None:
        binding = [routing_key or "", pattern or "", queue, os.getpid()]
        self._write(self._folder("exchange", exchange), quote(queue, safe="@"), binding)

    def _delete(self, queue: str, exchange: str, *_: Any, **__: Any) -> None:
        Path(self._folder("exchange", exchange), quote(queue, safe="@")).unlink(missing_ok=True)
        self._purge(queue)

    def get_table(self, exchange: str) -> list[tuple[str, str, str]]:
        """Who listens to events and control messages. Tasks go straight to their queue."""
        folder, table = self._folder("exchange", exchange), []
        for name in self._names(folder):
            with contextlib.suppress(FileNotFoundError):
                routing_key, pattern, queue, pid = loads(Path(folder, name).read_text())
                if psutil.pid_exists(pid):
                    table.append((routing_key, pattern, queue))
                else:
                    self._delete(queue, exchange)
        return table

    def _put_fanout(self, exchange: str, message: Any, routing_key: str, **_: Any) -> None:
        for *_binding, queue in self.get_table(exchange):
            self._put(queue, message)


class Transport(virtual.Transport):  # type: ignore[misc]
    Channel = Channel
    driver_type = driver_name = "filesystem"
    default_port = 0
    implements = virtual.Transport.implements.extend(exchange_type=frozenset(["direct", "topic", "fanout"]))
    connection_errors = (*virtual.Transport.connection_errors, OSError)

    @cached_property
    def wakeup_pipe(self) -> Path:
        """A named pipe that publishers write to, so that a listener need not poll."""
        path = Path(self.client.transport_options["folder"], f"wakeup-{uuid.uuid4().hex}")
        os.mkfifo(path, 0o600)
        self._wakeups = os.fdopen(os.open(path, os.O_RDWR | os.O_NONBLOCK), "rb", buffering=0)
        return path

    def drain_events(self, connection: Any, timeout: float | None = None) -> None:
        deadline = time.monotonic() + (math.inf if timeout is None else timeout)
        while self.wakeup_pipe:
            self._wakeups.read(4_096)
            with contextlib.suppress(Empty):
                self.cycle.get(self._deliver, timeout=timeout)
                return
            if (left := deadline - time.monotonic()) <= 0:
                raise TimeoutError
            with selectors.PollSelector() as selector:
                selector.register(self._wakeups, selectors.EVENT_READ)
                selector.select(min(left, 1))

    def driver_version(self) -> str:
        return "1"
