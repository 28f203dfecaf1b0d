import asyncio
import hmac

import httpx
import pytest
from standardwebhooks import Webhook

from common.settings import SERVE
from models.store import ending, outbox, purge
from tests.support.jobs import Receiver, page, seed, sql
from tests.support.servers import until
from tests.support.site import Site, html
from workers import maintenance, webhooks

ALL = ["started", "page", "finished"]


def settled(stack, job_id):
    def states():
        found = stack.http.get(f"/v1/jobs/{job_id}/webhooks").json()["webhooks"]
        return all(state["status"] != "pending" for state in found) and found

    return until(states)


def test_events_come_in_order_signed_and_after_their_results(stack, site):
    async def read_back(delivery):
        async with httpx.AsyncClient() as client:
            pages.append((await client.get(f"{stack.url}/v1/jobs/{delivery.event['job_id']}/results")).json())
        return 200

    site.fan(3)
    receiver, pages = Receiver(site, read_back), []
    headers = {"Authorization": "Bearer hook-token", "Webhook-Id": "mine"}
    webhook = {"url": receiver.url, "events": ALL, "headers": headers, "metadata": {"order": "7"}}
    job = stack.run("crawl", url=site.url, webhook=webhook)
    (state,) = settled(stack, job["id"])

    assert (state["status"], state["delivered"], state["receiver"]) == ("delivered", 6, site.url)
    assert receiver.types == ["job.started", *["job.page"] * 4, "job.finished"]
    verifier = Webhook(stack.http.get("/v1/webhook-secret").json()["secret"])
    _, *results, last = [verifier.verify(*delivery)["data"] for delivery in receiver.got]
    assert results == job["results"] == pages[-1]["results"] and pages[-1]["done"] and last == stack.job(job["id"])
    assert len({delivery.headers["webhook-id"] for delivery in receiver.got}) == 6
    assert receiver.got[0].headers["authorization"] == "Bearer hook-token"
    assert receiver.got[0].event["metadata"] == {"order": "7"}
    assert "hook-token" not in str([sql(stack.db, f"SELECT * FROM {table}") for table in ("outbox", "jobs")])


def test_each_run_has_its_own_final_event_and_a_retry_is_the_same_event(stack, site):
    async def answer(_):
        return 200 if resumed else 500

    site.fan(3)
    first, second, resumed = Receiver(site, answer), Receiver(site, path="/second"), False
    job_id = stack.run("crawl", url=site.url, max_pages=2, webhook={"url": first.url})["id"]
    state = until(lambda: (s := stack.http.get(f"/v1/jobs/{job_id}/webhooks").json()["webhooks"][0])["error"] and s)
    assert (state["status"], state["error"]["code"]) == ("pending", "http_500")
    again = {"max_pages": 9, "webhook": {"url": second.url, "events": ["page", "finished"]}}
    stack.http.post(f"/v1/jobs/{job_id}/resume", json=again).raise_for_status()
    stack.finish(job_id)
    resumed = True

    assert [state["delivered"] for state in settled(stack, job_id)] == [1, 3]
    assert len(first.got) > 1 and len({(got.headers["webhook-id"], got.body) for got in first.got}) == 1
    assert first.got[-1].event["data"]["status"] == "partial"
    assert [got.event["data"].get("seq") or got.event["data"]["status"] for got in second.got] == [3, 4, "completed"]


def test_receivers_that_hang_delay_neither_a_crawl_nor_a_cancelled_jobs_webhook(embedded, site):
    async def hang(_):
        await asyncio.Event().wait()

    site.fan(3)
    site["/slow"], site["/slow/front"], receiver = hang, html("Front", "/slow"), Receiver(site)
    with Site() as elsewhere:
        stuck = Receiver(elsewhere, hang)
        held = embedded.run("crawl", url=site.url, webhook={"url": stuck.url, "events": ALL})
        until(lambda: stuck.got)
        job_id = embedded.submit("crawl", url=f"{site.url}/slow/front", webhook={"url": receiver.url})
        embedded.http.post(f"/v1/jobs/{job_id}/cancel")
        settled(embedded, job_id)
        assert held["counts"]["ok"] == 4 and set(stuck.types) == {"job.started"}
        assert [got.event["data"]["status"] for got in receiver.got] == ["cancelled"]
        embedded.http.delete(f"/v1/jobs/{held['id']}")
    assert sql(embedded.db, "SELECT 1 FROM outbox WHERE job_id = :job", job=held["id"]) == []


def test_a_forbidden_address_is_refused_at_submit(embedded, site):
    reply = embedded.http.post("/v1/crawl", json={"url": site.url, "webhook": {"url": "http://127.0.0.2:1/"}})
    assert (reply.status_code, reply.json()["code"]) == (422, "blocked_address")


async def deliver(worker_context, job_id):
    await webhooks.WebhookDispatcher(worker_context).flush(60)
    return (await worker_context.db.read(outbox.describe, job_id))[0]


@pytest.mark.parametrize(
    ("status", "types", "dropped"),
    [
        (503, ["job.page"] * 4 + ["job.finished"] * 4, 4),
        (413, ["job.page"] * 5 + ["job.finished"] * 4, 4),
        (404, ["job.page"] * 4 + ["job.finished"] * 4, 4),
        (302, ["job.page"] * 4 + ["job.finished"] * 4, 4),
        (410, ["job.page"], 1),
    ],
)
async def test_tries_are_bounded(worker_context, site, monkeypatch, status, types, dropped):
    async def answer(_):
        return status

    monkeypatch.setattr(webhooks, "WAITS", (0, 0, 0))
    worker, receiver = worker_context(), Receiver(site, answer)
    job_id = seed(worker.db, map(page, "abc"), webhook={"url": receiver.url, "events": ["page", "finished"]})
    state = await deliver(worker, job_id)
    assert (receiver.types, state["status"], state["dropped"]) == (types, "failed", dropped)
    assert sql(worker.db, "SELECT target, due_at FROM outbox") == [(None, None)]


async def test_the_guard_is_asked_again_on_delivery(worker_context, site):
    worker = worker_context(allow_hosts=[])
    state = await deliver(worker, seed(worker.db, webhook={"url": Receiver(site).url}))
    assert (state["status"], state["error"]["code"], site.hits) == ("failed", "blocked_address", [])


async def test_the_requests_secret_outranks_the_servers_and_may_be_a_plain_word(worker_context, site):
    worker, receiver = worker_context(webhook_secret="whsec_c2VydmVy"), Receiver(site)
    for more in ({}, {"secret": "plainword"}, {"secret": "mysecret"}, {"secret": "key", "style": "firecrawl"}):
        await deliver(worker, seed(worker.db, webhook={"url": receiver.url, **more}))
    server, plain, both, firecrawl = receiver.got
    assert Webhook("whsec_c2VydmVy").verify(*server) and Webhook(b"plainword").verify(*plain)
    assert Webhook(b"mysecret").verify(*both) and Webhook("mysecret").verify(*both)
    assert firecrawl.event["type"] == "crawl.completed"
    assert firecrawl.headers["x-firecrawl-signature"] == f"sha256={hmac.digest(b'key', firecrawl.body, 'sha256').hex()}"


async def test_a_private_stack_tries_as_it_stops_and_serve_takes_over(worker_context, site):
    async def answer(_):
        await asyncio.sleep(0 if len(stuck.got) > 1 else 100)
        return 200

    private, quick, stuck = worker_context("private-1"), Receiver(site), Receiver(site, answer, "/stuck")
    ids = [seed(private.db, stack="private-1", webhook={"url": receiver.url}) for receiver in (quick, stuck)]
    await maintenance.Maintenance(private, None).finish()
    assert (len(quick.got), len(stuck.got)) == (1, 1)
    assert (await deliver(worker_context(SERVE), ids[1]))["status"] == "pending"
    await private.db.write(ending.interrupt, "private-1")
    assert (await deliver(worker_context(SERVE), ids[1]))["status"] == "delivered"
    assert stuck.got[0].headers["webhook-id"] == stuck.got[1].headers["webhook-id"] and len(quick.got) == 1


async def test_a_dead_workers_lease_expires_and_the_job_is_kept_until_then(worker_context, site):
    worker, receiver = worker_context(), Receiver(site)
    job_id = seed(worker.db, webhook={"url": receiver.url})
    dead = await worker.db.write(outbox.lease, sql(worker.db, "SELECT id FROM outbox")[0][0])
    await worker.db.write(purge.expire, 0)
    assert (await deliver(worker, job_id))["status"] == "pending" and not await worker.db.read(purge.pending)
    sql(worker.db, "UPDATE outbox SET due_at = due_at - :lease", lease=outbox.LEASE)
    assert (await deliver(worker, job_id))["status"] == "delivered" and receiver.types == ["job.finished"]
    assert not await worker.db.write(outbox.save, dead, {"attempts": 1})
