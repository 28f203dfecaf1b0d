"""What must hold of Flower on either broker."""

import httpx

from tests.support.servers import until


def check_flower(url, password, api, site):
    site.fan(2_000)
    site.latency = 0.2
    with httpx.Client(base_url=url, auth=("longline", password), trust_env=False, timeout=60) as flower:
        for path in ("/", "/tasks", "/api/tasks"):
            assert flower.get(path, auth=None).status_code == 401
            assert flower.get(path, auth=("longline", "wrong")).status_code == 401
        until(lambda: flower.get("/api/workers", params={"refresh": 1}).json())
        assert flower.post("/api/task/revoke/none").status_code == 403

        job_id = api.post("/v1/crawl", json={"url": site.url, "concurrency": 2}).raise_for_status().json()["id"]

        def tasks():
            return [task for task in flower.get("/api/tasks").json().values() if job_id in (task["args"] or "")]

        until(lambda: any(f"{job_id}: crawl running" in (task["result"] or "") for task in tasks()))
        starts = set()  # Each slice starts anew.
        until(lambda: starts.update(task["started"] for task in tasks() if task["started"]) or len(starts) >= 3)
        assert len([task for task in tasks() if task["state"] != "SUCCESS"]) == 1 and len(tasks()) <= 2
        api.post(f"/v1/jobs/{job_id}/cancel")
        return flower.get("/api/workers", params={"refresh": 1}).text + flower.get("/broker").text
