"""A running job's progress: a live bar on a terminal, and otherwise a plain line now and then."""

import os
import sys
import time
from datetime import datetime

from cli.client import Json
from cli.output.report import OUTAGES, tally
from cli.output.terminal import one_line, say, shown


def waiting(job: Json) -> str | None:
    if not (wait := job["summary"].get("waiting")):
        return None
    until = datetime.fromisoformat(wait["until"]).astimezone()
    host, reason = one_line(wait["host"]), wait.get("reason")
    if reason in OUTAGES:
        cause = one_line(wait["cause"])
        return f"waiting for {host}, which {OUTAGES[reason]} ({cause}); next check at {until:%H:%M:%S}"
    why = "to keep its delay" if reason == "delay" else "which has asked for a pause"
    return f"waiting for {host}, {why}, until {until:%H:%M:%S}"


class Progress:
    """Shows nothing."""

    def update(self, job: Json) -> None: ...

    def clear(self) -> None: ...


class PlainProgress(Progress):
    _EVERY = 2

    def __init__(self) -> None:
        self._due, self._last = time.monotonic() + self._EVERY, ""

    def update(self, job: Json) -> None:
        line = "; ".join(filter(None, (f"{job['kind']} {job['id']} {job['status']}: {tally(job)}", waiting(job))))
        if line != self._last and time.monotonic() >= self._due:
            self._due, self._last = time.monotonic() + self._EVERY, line
            say(line)


class Bar(Progress):
    def __init__(self) -> None:
        from rich import progress
        from rich.console import Console
        from rich.table import Column

        self._bar = progress.Progress(
            progress.SpinnerColumn(finished_text=" "),
            progress.BarColumn(16),
            progress.TextColumn("{task.description}", markup=False, table_column=Column(overflow="ellipsis")),
            console=Console(stderr=True),
            auto_refresh=False,
            transient=True,
            redirect_stdout=False,
            redirect_stderr=False,
        )
        self._task = self._bar.add_task("", total=None)
        self._first: tuple[float, int] | None = None

    def update(self, job: Json) -> None:
        counts, now = job["counts"], time.monotonic()
        done = counts["ok"] + counts["failed"]
        total = min(done + counts["queued"], job["request"].get("max_pages") or sys.maxsize)
        self._first = self._first or ((now, done) if done else None)
        words = [f"{job['kind']} {job['status']}"]
        if total:
            words = [tally(job)]
        if self._first and (seconds := now - self._first[0]) >= 1:
            words.append(f"{(done - self._first[1]) / seconds:,.1f}/s")
        text = shown(", ".join(words) + (f"; {wait}" if (wait := waiting(job)) else ""))
        self._bar.update(self._task, description=text, completed=done, total=total or None)
        self._bar.start()
        self._bar.refresh()

    def clear(self) -> None:
        if self._bar.live.is_started:
            self._bar.stop()


def new(quiet: bool) -> Progress:
    if quiet:
        return Progress()
    return Bar() if sys.stderr.isatty() and os.environ.get("TERM") != "dumb" else PlainProgress()
