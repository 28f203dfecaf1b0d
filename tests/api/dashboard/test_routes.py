import time
from types import SimpleNamespace

import httpx
import pytest

from models.store.reports import overview
from models.tables import samples
from tests.api.dashboard.conftest import ADMIN_KEY, FLOWER
from tests.support.jobs import page, seed
from tests.support.servers import until
from tests.support.site import html


def bearer(key):
    return {"Authorization": f"Bearer {key}"}


def test_a_crawl_and_its_recrawl_are_explained(stack, site):
    site.fan(4)
    first = stack.run("crawl", url=site.url)
    site["/p0"] = html("/p0", "/new", "/missing", text="This page now says something else.")
    site["/new"] = html("New")
    del site.pages["/p1"]
    path = f"/v1/jobs/{stack.run('crawl', url=site.url, since=first['id'])['id']}"

    insights = stack.http.get(f"{path}/insights").json()
    times, seqs = zip(*insights["progress"], strict=True)
    assert seqs == tuple(range(1, 8)) and list(times) == sorted(times)
    assert [(cause["code"], cause["count"]) for cause in insights["causes"]] == [("http_404", 2)]
    assert insights["changes"] == {"same": 3, "changed": 1, "new": 1, "removed": 1}

    some = stack.http.get(f"{path}/changes", params={"change": "same", "limit": 2}).json()
    rest = stack.http.get(f"{path}/changes", params={"change": "same", "after": some["next"]}).json()
    assert sorted(result["title"] for result in some["results"] + rest["results"]) == ["/p2", "/p3", "Front"]


def test_the_overview_shows_workers_pages_and_hosts(stack, site):
    site.fan(2)
    stack.run("crawl", url=site.url)
    reply = stack.http.get("/v1/overview", params={"span": "1h"}).json()
    service = reply["service"]
    assert reply["jobs"]["completed"] >= 1 and reply["has_workers"]
    assert service["queue_depth"] >= 0 and service["hosts"]
    assert all(worker["memory_mb"] > 0 for worker in service["workers"]) and len(service["workers"]) == 2
    assert (service["pages"]["step"], len(service["pages"]["ok"])) == (60, overview.POINTS)


def test_pages_are_summed_in_whole_steps(team):
    step = 86_400 // overview.POINTS
    at = (int(time.time()) // step - 10) * step
    with team.db.transaction() as conn:
        conn.execute(samples.insert(), [{"at": at + late, "ok": 7, "failed": 1} for late in (0, step - 5, step)])
    pages = team.http.get("/v1/overview", params={"span": "24h"}).json()["service"]["pages"]
    index = (at - pages["start"]) // step
    assert pages["ok"][index - 1 : index + 2] == [0, 14, 7]
    assert pages["failed"][index] == 2


def test_every_span_has_the_latest_pages_and_the_same_rate(worker_context, monkeypatch):
    now = 1_000_000
    monkeypatch.setattr(overview, "time", SimpleNamespace(time=lambda: now + 1))
    with worker_context().db.transaction() as conn:
        conn.execute(samples.insert(), [{"at": now + late, "ok": 45, "failed": 0} for late in (-10, -5, 0)])
        spans = [overview.service(conn, "serve", span, 1)["pages"] for span in (600, 3_600, 86_400)]
    assert [(sum(pages["ok"]), pages["rate"]) for pages in spans] == [(135, 9)] * 3


def test_rows_are_found_by_title_or_decoded_address_in_both_directions(stack):
    pages = [page("/Caf%C3%A9", title="One"), page("/two", title="Grand CAFÉ"), page("/100%", title=None)]
    path = f"/v1/jobs/{seed(stack.db, pages)}/rows"

    def seqs(**query):
        return [row["seq"] for row in stack.http.get(path, params=query).json()["results"]]

    assert seqs(find="Café") == seqs(find="cafe") == seqs(find="caf%C3%A9") == [1, 2]
    assert (seqs(find="café grand"), seqs(find="100%"), seqs(find="xn--")) == ([2], [3], [])
    assert seqs(start=3, backwards=True) == [2, 1]
    assert "markdown" not in stack.http.get(path).json()["results"][0]


def test_a_member_sees_nothing_of_others(team, member, site):
    site.fan(1)
    job = team.run("crawl", url=site.url)
    mine = bearer(member["key"])
    reply = team.http.get("/v1/overview", headers=mine).json()
    assert reply["service"] is None and not any(reply["jobs"].values())
    assert team.http.get("/v1/overview").json()["service"]["flower_url"] == FLOWER
    for route in ("insights", "rows", "changes?change=new", "preview/1"):
        path = f"/v1/jobs/{job['id']}/{route}"
        assert team.http.get(path).status_code == 200
        assert team.http.get(path, headers=mine).status_code == 404
        assert team.http.get(path, headers={"Authorization": ""}).status_code == 401

    team.http.post("/v1/scrape", json={"urls": [site.url]}, headers=mine)
    until(lambda: team.http.get("/v1/overview", headers=mine).json()["jobs"]["completed"] == 1)


@pytest.mark.parametrize("path", ["/", "/static/index.html", "/static/main.js", "/static/icon.svg"])
def test_files_need_no_key_and_carry_the_policy(team, path):
    reply = httpx.get(team.url + path)
    policy = reply.raise_for_status().headers["content-security-policy"]
    assert "default-src 'none'" in policy and "unsafe" not in policy and "http" not in policy


def test_a_session_needs_both_of_its_halves_and_its_own_origin(team):
    with httpx.Client(base_url=team.url) as browser:
        reply = browser.post("/v1/session", headers=bearer(ADMIN_KEY))
        token, cookie = reply.json()["token"], reply.headers["set-cookie"]
        session = {"Longline-Session": token}
        assert "HttpOnly" in cookie and "SameSite=strict" in cookie
        assert ADMIN_KEY not in cookie + token and ADMIN_KEY.encode().hex() not in cookie + token

        assert browser.get("/v1/jobs", headers=session | {"Origin": team.url}).status_code == 200
        assert browser.get("/v1/jobs", params={"session": token, "limit": 1}).status_code == 200
        assert browser.get("/v1/jobs", headers=session | {"Origin": "http://127.0.0.1:1"}).status_code == 403
        assert browser.get("/v1/jobs").status_code == 401
        assert httpx.get(f"{team.url}/v1/jobs", headers=session).status_code == 401
        for wrong in ("zz", "00", "f" * len(token)):
            assert browser.get("/v1/jobs", params={"session": wrong}).status_code == 401

        assert browser.post("/v1/session", headers=session).status_code == 401  # A session starts no other.

        copied = session | {"Cookie": cookie.partition(";")[0]}
        assert httpx.get(f"{team.url}/v1/jobs", headers=copied).status_code == 200
        browser.delete("/v1/session", headers=session)
        assert httpx.get(f"{team.url}/v1/jobs", headers=copied).json()["code"] == "session_ended"
