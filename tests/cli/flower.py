"""What must hold of Flower on either broker."""

import httpx

from tests.support.servers import free_port, until


def client(url, password):
    return httpx.Client(base_url=url, auth=("longline", password), trust_env=False, timeout=60)


def task_in(flower, job_id, state):
    """The job's only task, once it is in this state."""

    def found():
        tasks = flower.get("/api/tasks", params={"search": job_id}).json().values()
        return [task["state"] for task in tasks] == [state] and next(iter(tasks))

    return until(found, pause=0.2)


def counts(flower):
    workers = flower.get("/workers", params={"json": 1}).json()["data"]
    return [sum(worker.get(f"task-{name}", 0) for worker in workers) for name in ("received", "succeeded", "failed")]


def check_flower(url, password, api, site):
    site.fan(2_000)
    site.latency = 0.2

    def submit(kind, **request):
        return api.post(f"/v1/{kind}", json=request).raise_for_status().json()["id"]

    with client(url, password) as flower:
        for path in ("/", "/tasks", "/api/tasks"):
            assert flower.get(path, auth=None).status_code == 401
            assert flower.get(path, auth=("longline", "wrong")).status_code == 401
        until(lambda: flower.get("/api/workers", params={"refresh": 1}).json())
        assert flower.post("/api/task/revoke/none").status_code == 403

        crawl = submit("crawl", url=site.url, concurrency=2)
        scrape = submit("scrape", urls=[f"{site.url}/p0"])
        dead = submit("map", url=f"http://127.0.0.1:{free_port()}")
        first = task_in(flower, crawl, "STARTED")
        assert (first["name"], "on 127.0.0.1" in first["result"]) == ("longline.crawl", True)
        until(lambda: task_in(flower, crawl, "STARTED")["result"] != first["result"])
        assert task_in(flower, scrape, "SUCCESS")["name"] == "longline.scrape"
        assert "refused the connection" in task_in(flower, dead, "FAILURE")["exception"]

        api.post(f"/v1/jobs/{crawl}/cancel")
        task_in(flower, crawl, "REVOKED")
        api.post(f"/v1/jobs/{crawl}/resume").raise_for_status()
        task_in(flower, crawl, "STARTED")
        api.delete(f"/v1/jobs/{crawl}").raise_for_status()
        task_in(flower, crawl, "REVOKED")
        until(lambda: counts(flower)[2] >= 1)
        assert flower.get(f"/task/{dead}").status_code == 200
        return flower.get("/api/workers", params={"refresh": 1}).text + flower.get("/broker").text
