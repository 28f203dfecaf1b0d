"""Restarts the processes of a stack when they exit. They stop when the supervisor does, even if it is killed."""

import logging
import os
import select
import signal
import socket
import threading
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from cli.stack.frozen import FrozenWriter
from cli.stack.processes import BROKEN, STOP_SIGNALS, fork

log = logging.getLogger(__name__)

_STOP_SECONDS = 4.4
_STEADY_SECONDS = 10  # A part that ran for this long is started again at once.
_PAUSES = (0, 0.5, 1, 2, 4)


@dataclass(eq=False)
class Part:
    name: str
    run: Callable[[], object]
    listener: socket.socket | None = None  # It outlives the process, so a restart refuses no connection.
    preload: Callable[[], object] | None = None  # Runs in the supervisor, for imports that several parts share.
    stop_signal: int = signal.SIGTERM
    pid: int | None = None
    start_at: float = 0
    quick_exits: int = 0
    errors: int = 0


class Supervisor:
    def __init__(self, parts: Sequence[Part], sqlite: Path | None) -> None:
        self._parts = parts
        self._frozen = FrozenWriter(sqlite)
        self._stopping = False
        self._parent_pipe, self._parent_end = os.pipe()  # Children see it close when this process dies.
        self._woken, self._wake = os.pipe()

    def run(self, *, owner: int | None = None, max_errors: int | None = None) -> None:
        """Until a stop signal comes, the pipe `owner` closes, or one part has raised `max_errors` times in a row."""
        os.set_blocking(self._wake, False)
        signal.set_wakeup_fd(self._wake, warn_on_full_buffer=False)
        signal.signal(signal.SIGCHLD, lambda *_: None)
        for number in STOP_SIGNALS:
            if number != signal.SIGHUP or signal.getsignal(number) != signal.SIG_IGN:  # As `nohup` asks.
                signal.signal(number, self._ask_to_stop)
        try:
            while not self._stopping and not any(part.errors == max_errors for part in self._parts):
                for part in self._parts:
                    if part.pid is None and part.start_at <= time.monotonic():
                        self._start(part)
                if pid := self._frozen.among([part.pid for part in self._parts if part.pid]):
                    log.warning("Process %d is frozen and holds the database's write lock; killing it", pid)
                    os.kill(pid, signal.SIGKILL)
                if self._wait(1 if all(part.pid for part in self._parts) else 0.1, owner):
                    break
                for part, code in self._reap():
                    self._schedule(part, code)
        finally:
            self._stop()

    def _ask_to_stop(self, *_: object) -> None:
        self._stopping = True

    def _wait(self, seconds: float, owner: int | None = None) -> bool:
        """Sleep until a signal comes. True if the owner has gone."""
        ready, _, _ = select.select([self._woken] if owner is None else [self._woken, owner], [], [], seconds)
        if self._woken in ready:
            os.read(self._woken, 4096)
        return owner in ready

    def _start(self, part: Part) -> None:
        def work() -> None:
            threading.Thread(
                target=_exit_with_parent, args=(self._parent_pipe,), name="parent-watcher", daemon=True
            ).start()
            part.run()

        if part.preload:
            part.preload()
        part.start_at = time.monotonic()
        try:
            part.pid = fork(work, [self._parent_pipe, *([part.listener.fileno()] if part.listener else [])])
        except OSError as error:
            log.error("The %s could not be started: %s", part.name, error)
            part.start_at += _PAUSES[-1]
        else:
            log.debug("Started the %s as process %d", part.name, part.pid)

    def _reap(self) -> list[tuple[Part, int]]:
        ended = []
        for part in self._parts:
            if part.pid and (found := os.waitpid(part.pid, os.WNOHANG))[0]:
                part.pid = None
                ended.append((part, os.waitstatus_to_exitcode(found[1])))
        return ended

    def _schedule(self, part: Part, code: int) -> None:
        now = time.monotonic()
        if now - part.start_at > _STEADY_SECONDS:
            part.quick_exits = 0
        part.start_at = now + _PAUSES[min(part.quick_exits, len(_PAUSES) - 1)]
        part.quick_exits += 1
        part.errors = part.errors + 1 if code == BROKEN else 0
        if not self._stopping:
            cause = f"signal {-code}" if code < 0 else f"code {code}"
            log.warning("The %s ended with %s; starting it again", part.name, cause)

    def _stop(self) -> None:
        for part in self._parts:
            if part.pid:
                os.kill(part.pid, part.stop_signal)
                os.kill(part.pid, signal.SIGCONT)
        deadline = time.monotonic() + _STOP_SECONDS
        while any(part.pid for part in self._parts) and time.monotonic() < deadline:
            self._wait(0.05)
            self._reap()
        for part in self._parts:
            if part.pid:
                os.kill(part.pid, signal.SIGKILL)
                os.waitpid(part.pid, 0)


def _exit_with_parent(parent_pipe: int) -> None:
    os.read(parent_pipe, 1)
    os.kill(os.getpid(), signal.SIGTERM)
    time.sleep(_STOP_SECONDS)
    os._exit(1)
