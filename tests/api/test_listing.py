"""Finding jobs among many, and cancelling or deleting many at once."""

import secrets
import time

from common.times import timestamp
from tests.support.jobs import page, seed, sql

FAILED = page("/gone", outcome="failed", error={"code": "http_502", "message": "It answered 502"})


def listed(stack, **query):
    reply = stack.http.get("/v1/jobs", params=query).raise_for_status().json()
    return [job["id"] for job in reply["jobs"]], reply["total"]


def test_jobs_are_searched_dated_and_counted(stack):
    tag = secrets.token_hex(6)
    old, plain, new = (seed(stack.db, note=f"{tag} {note}") for note in ("BÜCHER 100%", "other", "Bücher"))
    sql(stack.db, "UPDATE jobs SET created_at = 1e9, finished_at = 1e9 WHERE id = :job", job=old)
    assert listed(stack, search=f"bücher {tag}") == ([new, old], 2)
    assert listed(stack, search=f"{tag} 127.0.0.1:1", limit=1, offset=1) == ([plain], 3)
    assert listed(stack, search=f"{tag} %") == listed(stack, search=old) == ([old], 1)
    assert listed(stack, search=tag, before=1e9 + 1) == ([old], 3)
    assert listed(stack, created_after="2001-09-09", created_before="2001-09-10T02:00:00+02:00") == ([old], 1)
    assert listed(stack, search=tag, created_after=timestamp(time.time() - 600)) == ([new, plain], 2)
    assert listed(stack, search=tag, ended_within=86_400) == ([new, plain], 2)


def test_a_nul_in_one_job_does_not_break_the_list(stack):
    tag, schema = secrets.token_hex(6), {"type": "object", "title": "a\0b \\\0 \\u0000"}
    job_id = seed(stack.db, note=tag, extract={"schema": schema})
    assert listed(stack, search=tag) == ([job_id], 1)
    assert stack.job(job_id)["request"]["extract"]["schema"]["title"] == "a\ufffdb \\\ufffd \\u0000"


def test_a_job_needs_attention_when_over_a_tenth_of_its_pages_failed(stack):
    tag = secrets.token_hex(6)
    _, bad = (seed(stack.db, [page("/")] * saved + [FAILED], note=tag) for saved in (9, 8))
    assert listed(stack, search=tag, needs_attention=True) == ([bad], 1)


def test_many_are_cancelled_and_deleted_and_one_refusal_stops_no_other(stack):
    base = seed(stack.db, [page("/")])
    recrawl, other, missing = seed(stack.db, end=False, since=base), seed(stack.db, end=False), "0" * 16
    reply = stack.http.post("/v1/jobs/cancel", json={"ids": [missing, other, other]}).json()
    assert reply["done"] == [other] and reply["errors"][missing]["code"] == "job_not_found"
    assert stack.job(other)["status"] == "cancelled"

    reply = stack.http.post("/v1/jobs/delete", json={"ids": [base, other]}).json()
    assert reply["done"] == [other] and reply["errors"][base]["code"] == "job_in_use"
    reply = stack.http.post("/v1/jobs/delete", json={"ids": [base, recrawl]}).json()
    assert reply == {"done": [base, recrawl], "errors": {}}
    assert listed(stack, search=base) == ([], 0)
