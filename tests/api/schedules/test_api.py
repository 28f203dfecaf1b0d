"""Creating and editing schedules, whose they are, and what becomes of their credentials."""

import time

import pytest

from models.store import purge
from models.store.callers import keys
from tests.support.jobs import sql
from tests.support.schedules import RARELY, create, history, next_run, run_now
from tests.support.stack import Stack

URL = "http://127.0.0.1:1/"
SECRET = "hunter2-0f8e"


@pytest.fixture(scope="module")
def keyed(tmp_path_factory):
    with Stack(tmp_path_factory.mktemp("keyed"), workers=1, LONGLINE_API_KEY="schedules-test-key") as stack:
        yield stack


def new_key(stack, **options):
    with stack.db.transaction() as conn:
        key = keys.create(conn, "user", **options)
    return key["id"], {"Authorization": f"Bearer {key['key']}"}


def with_credentials(url):
    typing = [{"type": "type", "selector": "#password", "text": SECRET}]
    return {
        "url": url,
        "headers": {"X-Key": SECRET},
        "cookies": {"session": SECRET},
        "proxy": f"http://user:{SECRET}@127.0.0.1:1",
        "actions": typing,
        "login": {"url": url, "actions": typing, "success": "#out"},
        "webhook": {"url": f"{url}{SECRET}", "secret": SECRET},
    }


@pytest.mark.parametrize(
    ("fields", "named"),
    [
        ({"cron": "0 3 * *"}, "cron: '0 3 * *' must have five fields"),
        ({"cron": "0 0 3 * * *"}, "five fields"),
        ({"cron": "0 25 * * *"}, "bad hour"),
        ({"cron": "0 0 30 2 *"}, "bad day-of-month"),
        ({"cron": "0 0 */31 2 1#5"}, "never comes"),
        ({"timezone": "../etc/passwd"}, "timezone: '../etc/passwd' is not a time zone"),
        ({"kind": "research"}, "kind:"),
        ({"keep_runs": 1}, "keep_runs:"),
        ({"request": {"url": URL, "max_page": 3}}, "request.max_page: no such option"),
        ({"request": {"url": URL, "headers": {"X-Key": "***"}}}, "request.headers:"),
        ({"request": {"url": URL, "since": "0" * 16}}, "since:"),
        ({"request": {"url": URL, "webhook": {"url": "http://10.0.0.1/"}}}, "webhook:"),
        ({"request": {"url": "http://10.0.0.1/"}}, "LONGLINE_ALLOW_HOSTS"),
        ({"kind": "search", "request": {"query": "tides", "backends": ["brave"]}}, "BRAVE_API_KEY"),
        ({"kind": "scrape", "request": {"urls": ["https://upload.invalid/1/a.pdf"]}}, "uploaded file"),
    ],
)
def test_a_bad_schedule_is_refused_by_name(embedded, fields, named):
    reply = embedded.http.post(
        "/v1/schedules", json={"kind": "crawl", "request": {"url": URL}, "cron": RARELY} | fields
    )
    assert reply.is_client_error and named in reply.json()["detail"]


def test_pause_and_edit(stack, site):
    urls = [f"{site.url}/{number}" for number in range(150)]
    schedule_id = create(stack, "scrape", {"urls": urls, "delay": 1}, timezone="Asia/Tokyo")
    path = f"/v1/schedules/{schedule_id}"
    made = stack.http.get(path).json()
    assert (made["name"], made["request"]["urls"], made["warning"]) == (urls[0], urls, None)
    assert made["next_run_at"].endswith("-02-28T15:00:00.000Z")

    paused = stack.http.patch(path, json={"paused": True}).json()
    edited = stack.http.patch(path, json={"cron": "0 9 29 2 *", "request": {"delay": None, "links": False}}).json()
    assert paused["paused"] and edited["paused"] and edited["next_run_at"] is None
    assert edited["request"] == made["request"] | {"delay": 0, "links": False}
    assert stack.http.patch(path, json={"paused": False}).json()["next_run_at"].endswith("-02-29T00:00:00.000Z")

    assert stack.http.patch(path, json={"name": "New", "request": {"urls": []}}).status_code == 422
    assert stack.http.get(path).json()["name"] == urls[0]
    assert stack.http.delete(path).status_code == 204
    assert stack.http.get(path).json()["code"] == "schedule_not_found"


def test_every_run_has_the_credentials_and_an_edit_keeps_them(stack, site):
    site.fan(1)
    schedule_id = create(stack, "scrape", {"urls": [site.url], "headers": {"X-Key": SECRET}})
    path = f"/v1/schedules/{schedule_id}"
    run_now(stack, schedule_id)
    shown = stack.http.get(path).json()["request"]
    stack.http.patch(path, json={"request": shown | {"urls": [f"{site.url}/p0"]}}).raise_for_status()
    next_run(stack, schedule_id)
    assert [(hit.path, hit.headers["X-Key"]) for hit in site.page_hits] == [("/", SECRET), ("/p0", SECRET)]

    half_masked = {site.url: {"X-Key": "***", "X-Other": "new"}}
    assert "request.headers" in stack.http.patch(path, json={"request": {"headers": half_masked}}).json()["detail"]


def test_credentials_are_masked_and_erased_with_the_schedule(keyed):
    schedule_id = create(keyed, "crawl", with_credentials(URL))
    path = f"/v1/schedules/{schedule_id}"
    moved = keyed.http.patch(path, json={"request": {"url": "http://127.0.0.1:2/"}})
    assert "request.actions" in moved.json()["detail"]  # They would type the password into another site.
    shown = [keyed.http.get(path), keyed.http.get("/v1/schedules"), keyed.http.patch(path, json={"name": "Shop"})]
    assert all(reply.is_success and "***" in reply.text and SECRET not in reply.text for reply in shown)

    def is_on_disk():
        return any(SECRET.encode() in file.read_bytes() for file in (keyed.folder / "data").glob("longline.db*"))

    assert is_on_disk()
    keyed.http.delete(path)
    assert not is_on_disk() and SECRET not in keyed.log


def test_a_schedule_belongs_to_its_key_and_stops_when_that_is_revoked(keyed, site):
    site.fan(0)
    (key_id, mine), (_, theirs) = new_key(keyed), new_key(keyed)
    schedule_id = create(keyed, "scrape", {"urls": [site.url], "cookies": {"session": "4c1e-cookie"}}, headers=mine)
    path = f"/v1/schedules/{schedule_id}"
    for method, tail in (("GET", ""), ("PATCH", ""), ("DELETE", ""), ("POST", "/run")):
        assert keyed.http.request(method, path + tail, json={}, headers=theirs).status_code == 404
    job_id = run_now(keyed, schedule_id)["id"]  # By an admin, yet the run is the key's.
    for headers, expected in ((mine, 1), (theirs, 0)):
        assert keyed.http.get("/v1/schedules", headers=headers).json()["total"] == expected
        assert keyed.http.get(f"/v1/jobs?schedule={schedule_id}", headers=headers).json()["total"] == expected

    with keyed.db.transaction() as conn:
        keys.revoke(conn, key_id)
    stopped = keyed.http.get(path).json()
    assert (stopped["revoked"], stopped["next_run_at"], stopped["last_run"]["id"]) == (True, None, job_id)
    assert "4c1e-cookie" not in str(sql(keyed.db, "SELECT * FROM schedules") + sql(keyed.db, "SELECT * FROM jobs"))
    for reply in (keyed.http.post(f"{path}/run"), keyed.http.patch(path, json={"paused": False})):
        assert reply.json()["code"] == "schedule_revoked"


def test_a_run_over_its_keys_limit_fails_and_the_next_follows_from_the_last_real_one(keyed, site):
    site.fan(0)
    key_id, headers = new_key(keyed, max_queued_jobs=1)
    schedule_id = create(keyed, "crawl", {"url": site.url}, headers=headers, keep_runs=2)
    first = run_now(keyed, schedule_id)["id"]
    other = keyed.http.post("/v1/scrape", json={"urls": [site.url]}, params={"wait": 30}, headers=headers).json()["id"]
    sql(
        keyed.db,
        "UPDATE jobs SET status = 'queued', stack = 'idle' WHERE id = :id AND owner = :key",
        id=other,
        key=key_id,
    )
    assert [next_run(keyed, schedule_id)["error"]["code"] for _ in range(2)] == ["too_many_jobs"] * 2
    keyed.http.post(f"/v1/jobs/{other}/cancel")
    assert run_now(keyed, schedule_id)["request"]["since"] == first


def test_retention_spares_a_schedules_latest_run(keyed, site):
    site.fan(0)
    schedule_id = create(keyed, "crawl", {"url": site.url})
    ids = [run_now(keyed, schedule_id)["id"] for _ in range(2)]
    sql(keyed.db, "UPDATE jobs SET finished_at = :at WHERE schedule_id = :id", at=time.time() - 10**6, id=schedule_id)
    with keyed.db.transaction() as conn:
        purge.expire(conn, 1)
    assert [job["id"] for job in history(keyed, schedule_id)] == ids[1:]


def test_a_run_has_the_request_that_a_single_job_would(embedded, site):
    """`fields` turns Markdown off unless `formats` is given, even with its default value."""
    site.fan(0)
    for more in ({}, {"formats": ["markdown"]}):
        request = {"urls": [site.url], "fields": {"name": "h1"}, **more}
        run = run_now(embedded, create(embedded, "scrape", request))
        assert run["request"] == embedded.run("scrape", **request, since="none")["request"]
