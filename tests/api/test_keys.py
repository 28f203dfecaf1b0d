import httpx
import pytest

from models.store.callers import keys
from tests.support.jobs import sql
from tests.support.servers import Redis
from tests.support.stack import Stack


@pytest.fixture(scope="module", params=["embedded", "servers"])
def keyed(request, tmp_path_factory):
    env, folder = {"LONGLINE_API_KEY": "operator-key"}, tmp_path_factory.mktemp("keyed")
    with Redis() as redis:
        if request.param == "servers":
            database = request.getfixturevalue("postgres").new_database()
            env |= {"LONGLINE_DATABASE_URL": database, "LONGLINE_BROKER_URL": redis.url}
        with Stack(folder, workers=1, **env) as stack:
            yield stack


def new_key(stack, **options):
    with stack.db.transaction() as conn:
        key = keys.create(conn, "test", **options)
    return key | {"headers": {"Authorization": f"Bearer {key['key']}"}}


def routes(stack):
    paths = stack.http.get("/openapi.json").json()["paths"]
    return [(method.upper(), path) for path, methods in paths.items() for method in methods]


def test_every_route_but_health_needs_a_valid_key(keyed):
    revoked = new_key(keyed)
    assert keyed.http.get("/v1/jobs", headers=revoked["headers"]).status_code == 200
    with keyed.db.transaction() as conn:
        keys.revoke(conn, revoked["id"])
    with httpx.Client(base_url=keyed.url) as client:
        for headers in ({}, {"Authorization": "Bearer wrong"}, revoked["headers"]):
            replies = {path: client.request(method, path, headers=headers) for method, path in routes(keyed)}
            assert {path for path, reply in replies.items() if reply.status_code != 401} == {"/healthz", "/readyz"}
            assert replies["/metrics"].headers["www-authenticate"] == "Bearer"


def test_a_key_sees_only_its_own_jobs_and_an_admin_sees_all(keyed, site):
    site.fan(1)
    owner, other, admin = (new_key(keyed, admin=admin)["headers"] for admin in (False, False, True))
    request = {"url": site.url, "formats": ["markdown", "data"]}
    job_id = keyed.http.post("/v1/crawl?wait=100", json=request, headers=owner).json()["id"]

    def statuses(headers, methods):
        found = {}
        for method, path in routes(keyed):
            if "{job_id}" in path and method in methods:
                address = path.replace("{job_id}", job_id).replace("{seq}", "1")
                params = {"search": {"query": "front"}, "changes": {"change": "new"}}.get(path.rpartition("/")[2])
                found[method, path] = keyed.http.request(method, address, params=params, headers=headers).status_code
        return found

    refused = statuses(other, ("GET", "POST", "DELETE"))
    assert len(refused) >= 9 and refused == dict.fromkeys(refused, 404)
    assert keyed.http.post("/v1/crawl", json={"url": site.url, "since": job_id}, headers=other).status_code == 404
    assert keyed.http.get("/v1/jobs", headers=other).json()["jobs"] == []
    for headers in (owner, admin):
        allowed = statuses(headers, ("GET",))
        assert allowed == dict.fromkeys(allowed, 200)
        assert job_id in keyed.http.get("/v1/jobs", headers=headers).text
    assert [keyed.http.get("/metrics", headers=headers).status_code for headers in (owner, admin)] == [403, 200]
    assert len({keyed.http.get("/v1/webhook-secret", headers=headers).text for headers in (owner, other, owner)}) == 2


def test_a_key_past_its_limit_is_told_when_to_come_back(keyed, site):
    site.fan(1)
    site.latency = 100
    limited, free = new_key(keyed, max_queued_jobs=1)["headers"], new_key(keyed)["headers"]

    def submit(headers):
        return keyed.http.post("/v1/crawl", json={"url": site.url}, headers=headers)

    first, second = submit(limited), submit(limited)
    assert (second.status_code, second.json()["code"]) == (429, "too_many_jobs") and int(second.headers["retry-after"])
    keyed.http.post(f"{first.headers['location']}/cancel")
    for reply in (submit(free), submit(limited)):
        keyed.http.post(f"{reply.raise_for_status().headers['location']}/cancel")


def test_keys_are_stored_hashed_and_never_logged(keyed):
    key = new_key(keyed)
    keyed.http.get("/v1/jobs", headers=key["headers"]).raise_for_status()
    stored = str(sql(keyed.db, "SELECT * FROM keys"))
    assert key["id"] in stored and key["key"][3:] not in stored + keyed.log and "operator-key" not in keyed.log


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Host": "rebound.example"}, 403),
        ({"Origin": "https://other.example"}, 403),
        ({"Origin": "null"}, 403),
        ({"Host": "localhost:8737", "Origin": "http://localhost:3000"}, 403),
        ({"Host": "localhost:8737", "Origin": "http://localhost:8737"}, 200),
    ],
)
def test_with_no_key_only_local_pages_are_answered(embedded, headers, status):
    assert embedded.http.get("/v1/jobs", headers=headers).status_code == status


def test_with_a_key_any_host_name_will_do(keyed):
    assert keyed.http.get("/v1/jobs", headers={"Host": "longline.example"}).status_code == 200
