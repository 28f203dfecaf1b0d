"""Schedules in tests. Their due times are moved, so that no test waits for the clock."""

import time

from tests.support.jobs import sql
from tests.support.servers import until

RARELY = "0 0 29 2 *"  # So that no run starts unless the test makes it due.


def create(stack, kind, request, headers=None, **fields):
    body = {"kind": kind, "request": request, "cron": RARELY} | fields
    reply = stack.http.post("/v1/schedules", json=body, headers=headers)
    assert reply.status_code == 201, reply.text
    return reply.json()["id"]


def make_due(stack, *ids, ago=1):
    for schedule_id in ids:
        statement = "UPDATE schedules SET due_at = :at WHERE id = :id AND due_at IS NOT NULL"
        sql(stack.db, statement, at=time.time() - ago, id=schedule_id)


def history(stack, schedule_id):
    """Its runs, newest first."""
    return stack.http.get("/v1/jobs", params={"schedule": schedule_id}).raise_for_status().json()["jobs"]


def next_run(stack, schedule_id):
    """Make it due, and return the run that the workers start, once that has ended."""
    before = [job["id"] for job in history(stack, schedule_id)[:1]]
    make_due(stack, schedule_id)
    until(lambda: [job["id"] for job in history(stack, schedule_id)[:1]] != before)
    return stack.finish(history(stack, schedule_id)[0]["id"])


def run_now(stack, schedule_id):
    reply = stack.http.post(f"/v1/schedules/{schedule_id}/run")
    assert reply.status_code == 202, reply.text
    return stack.finish(reply.json()["id"])
