"""Where results go. Each sink takes them as they arrive, so memory does not grow with the job."""

from cli.client import Json
from cli.output.terminal import as_json, write
from models.status import ACTIVE


class Sink:
    """For each job, `begin` is called, then `add` for each batch of results, then `end`. `close` comes last."""

    waits_for_end = False  # It gets the results as the job left them, with those that `changes_only` hides.

    def begin(self, job: Json) -> None: ...

    def add(self, results: list[Json]) -> None: ...

    def end(self, job: Json) -> None: ...

    def close(self) -> None: ...


class JsonObject(Sink):
    """`{results, job}`, or an array of them. The job comes last, once its final status is known."""

    def __init__(self, several: bool) -> None:
        self._several = several
        self._before_job = b"[" if several else b""

    def begin(self, job: Json) -> None:
        # A crawl may correct its results while it runs, and one object is of no use before its end.
        is_running_crawl = job["kind"] in ("crawl", "map") and job["status"] in ACTIVE
        self.waits_for_end = is_running_crawl and not job["request"].get("changes_only")
        write(self._before_job + b'{"results":[')
        self._before_job, self._before_result = b",", b""

    def add(self, results: list[Json]) -> None:
        write(self._before_result + as_json(results)[1:-1])
        self._before_result = b","

    def end(self, job: Json) -> None:
        write(b'],"job":' + as_json(job) + b"}")

    def close(self) -> None:
        write(b"]\n" if self._several else b"\n")


class JsonLines(Sink):
    def __init__(self, several: bool) -> None:
        self._several = several

    def begin(self, job: Json) -> None:
        self._origin = {"job_id": job["id"], "query": job["request"].get("query")} if self._several else {}

    def add(self, results: list[Json]) -> None:
        write(b"".join(as_json(self._origin | result) + b"\n" for result in results))
