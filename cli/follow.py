"""Reading jobs to their end: results to the sinks, progress to the terminal, and Ctrl-C to the server."""

import contextlib
import os
import signal
from collections.abc import Iterator
from typing import Any

from cli.client import Client, Json, error_of, job_path
from cli.flags import in_flags
from cli.output import progress, report
from cli.output.options import Output
from cli.output.records import fill_rates, save_csv
from cli.output.sinks import Sink
from cli.output.terminal import one_line, say
from models.errors import Cancelled, Invalid, LonglineError, Upstream
from models.status import ACTIVE

_BATCH = 500
_POLL_SECONDS = 0.4  # Also the longest that Ctrl-C waits.
_PACE_SECONDS = 0.2  # Few, large reads leave the cores to the workers.


class Follower:
    def __init__(self, client: Client, output: Output, sinks: list[Sink]) -> None:
        self._client, self._output, self._sinks = client, output, sinks
        self._progress = progress.new(output.quiet)
        self._owned: list[str] = []
        self.interrupted = False

    @contextlib.contextmanager
    def handling_signals(self) -> Iterator[None]:
        """Within this, the first Ctrl-C cancels the jobs of `start`, and reading goes on. A second ends the command."""

        def interrupt(*_: Any) -> None:
            if self.interrupted:
                raise KeyboardInterrupt
            self.interrupted = True

        before = {number: signal.signal(number, interrupt) for number in (signal.SIGINT, signal.SIGTERM)}
        try:
            yield
        except (BrokenPipeError, KeyboardInterrupt):
            self._cancel()
            raise
        finally:
            for number, handler in before.items():
                signal.signal(number, handler)

    def start(self, requests: list[tuple[str, Json]]) -> list[Json]:
        """Submit every request. If one is refused, cancel the jobs of the others."""
        jobs = []
        try:
            for path, body in requests:
                jobs.append(self._client.post(path, body))
                self._owned.append(jobs[-1]["id"])
        except LonglineError as error:
            self._cancel()
            error.message = in_flags(error.message)
            raise
        return jobs

    def _cancel(self) -> None:
        while self._owned:
            self._client.post(f"{job_path(self._owned.pop())}/cancel")

    def deliver(self, jobs: list[Json], *, follow: bool = True, **filters: Any) -> None:
        """Pass each job's results to the sinks. With `follow`, wait for their ends, and raise if one ended badly."""
        if self._output.csv and any(filters.values()):
            raise Invalid("invalid_request", "A CSV holds all of a job's records, so it takes no filter")
        ended = [self._read(job, follow, filters) for job in jobs]
        for sink in self._sinks:
            sink.close()
        if not follow:
            return
        if self.interrupted or any(job["status"] == "cancelled" for job in ended):
            raise Cancelled("cancelled", "Cancelled; what was saved is kept")
        if errors := [error_of(job["error"]) for job in ended if job["status"] == "failed"]:
            errors[0].message = " | ".join(dict.fromkeys(in_flags(error.message) for error in errors))
            if errors[0].code == "blocked_address" and not self._client.endpoint.socket:
                errors[0].message += f" The job ran on {self._client.endpoint.url}, so set it for that server."
            raise errors[0]
        if reasons := [job["stop_reason"] for job in ended if job["stop_reason"] in report.OUTAGES]:
            raise Upstream(reasons[0], f"Pages are missing, since the site {report.OUTAGES[reasons[0]]}")

    def _read(self, job: Json, follow: bool, filters: Json) -> Json:
        path, after = job_path(job["id"]), 0
        failures: list[Json] = []
        incomplete: list[Json] = []  # Pages that lack a part, such as a PDF's scans that could not be read.
        query = {"limit": _BATCH, "wait": _POLL_SECONDS if follow else 0, **self._output.cursor, **filters}
        for sink in self._sinks:
            sink.begin(job)
        try:
            while True:
                if self.interrupted:
                    self._cancel()
                page = self._client.get(f"{path}/results", after=after, **query)
                self._write(page["results"])
                failures += [result for result in page["results"] if result["outcome"] != "ok"]
                failures = sorted(failures, key=lambda result: result["outcome"])[: report.FAILURES_SHOWN]
                incomplete += [result for result in page["results"] if "warning" in result["metadata"]]
                del incomplete[report.FAILURES_SHOWN :]
                if page["done"] or (page["next"] == after and not follow):
                    break
                after = page["next"]
                has_caught_up = follow and 0 < len(page["results"]) < _BATCH
                job = self._client.get(path, wait=_PACE_SECONDS if has_caught_up else 0)
                if job["status"] in ACTIVE:
                    self._progress.update(job)
        finally:
            self._progress.clear()
        job = self._client.get(path)
        for sink in self._sinks:
            if sink.waits_for_end:
                self._read_again(sink, path, query)
            sink.end(job)
        if self._output.csv:
            save_csv(self._client, job, self._output.csv, self._output.quiet)
        for result in incomplete:
            say(f"{result['url']}: {one_line(result['metadata']['warning'])}")
        self._report(job, None if any(filters.values()) else failures)
        return job

    def _write(self, results: list[Json]) -> None:
        if results:
            if self._output.is_text or (os.isatty(1) and (self._output.json or self._output.jsonl)):
                self._progress.clear()
            for sink in self._sinks:
                if not sink.waits_for_end:
                    sink.add(results)

    def _read_again(self, sink: Sink, path: str, query: Json) -> None:
        after, query = 0, query | {"wait": 0, "changes_only": False}
        while (page := self._client.get(f"{path}/results", after=after, **query))["results"]:
            sink.add(page["results"])
            after = page["next"]

    def _report(self, job: Json, failures: list[Json] | None) -> None:
        lines = list(report.notes(job, self._output.out))
        explained = job["status"] == "failed" and job["counts"]["failed"] + job["counts"]["skipped"] <= 1
        if failures is not None and not explained:
            lines[:0] = report.failures(job, failures)
        if not self._output.quiet:
            lines[:0] = [*report.changes(job), *fill_rates(job)]
        if not self._output.quiet or job["status"] != "completed" or lines:
            say("\n".join([report.headline(job), *lines]))
