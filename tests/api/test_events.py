import json
from contextlib import contextmanager

from api.routes import events
from api.service import Service
from models.store.callers.keys import Caller
from tests.support.jobs import extend, page, seed


@contextmanager
def listen(stack, job_id, **options):
    def parse(lines):
        fields = {}
        for line in lines:
            if not line and "event" in fields:
                yield fields["event"], fields.get("id"), json.loads(fields["data"])
            fields = fields | dict([line.split(": ", 1)]) if line else {}

    with stack.http.stream("GET", f"/v1/jobs/{job_id}/events", **options) as reply:
        assert reply.headers["content-type"].startswith("text/event-stream")
        yield parse(reply.iter_lines())


def test_a_stream_that_breaks_resumes_with_each_result_once(stack):
    job_id = seed(stack.db, [page("/1", "a\n\nevent: done\u2028\x85"), page("/2")], end=False)
    with listen(stack, job_id) as stream:
        assert [next(stream)[:2] for _ in range(2)] == [("progress", None), ("result", "1")]
    with listen(stack, job_id, headers={"Last-Event-ID": "1"}) as stream:
        assert [next(stream)[:2] for _ in range(2)] == [("progress", None), ("result", "2")]
        extend(stack.db, job_id, [page(f"/{number}") for number in range(3, 251)], end=True)
        *rest, (last, _, job) = stream
    assert [data["seq"] for name, _, data in rest if name == "result"] == list(range(3, 251))
    assert (last, job["status"], job["counts"]["ok"]) == ("done", "completed", 250)


def test_progress_alone_and_a_bad_id(embedded):
    job_id = seed(embedded.db, [page("/")])
    with listen(embedded, job_id, params={"results": False}) as stream:
        assert [name for name, _, _ in stream] == ["progress", "done"]
    assert embedded.http.get(f"/v1/jobs/{job_id}/events", headers={"Last-Event-ID": "x"}).status_code == 422


async def test_a_quiet_stream_is_kept_alive_until_the_server_closes(worker_context, monkeypatch):
    monkeypatch.setattr(events, "KEEP_ALIVE", 0.05)
    service = Service(worker_context().settings)
    stream = events.stream(service, seed(service.db, end=False), Caller(), None)
    assert (await anext(stream)).startswith(b"event: progress")
    assert await anext(stream) == b": keep-alive\n\n"
    service.closing = True
    assert [data async for data in stream] == []
