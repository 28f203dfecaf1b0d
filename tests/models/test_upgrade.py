"""What a released Longline stored opens whole, and its unfinished work goes on."""

import gzip
import json
import subprocess
from contextlib import ExitStack
from pathlib import Path

import pytest

from tests.conftest import BACKENDS
from tests.models.released.make import ADMIN, HOST, FixedSite
from tests.support.jobs import Receiver
from tests.support.servers import Redis, until
from tests.support.site import html
from tests.support.stack import Stack

RELEASES = sorted(path for path in Path(__file__).with_name("released").iterdir() if path.name.isdigit())


def as_before(now, before):
    """A reply without the fields that later versions have added."""
    if isinstance(now, dict) and isinstance(before, dict):
        return {name: as_before(now[name], before[name]) for name in before if name in now}
    if isinstance(now, list) and isinstance(before, list) and len(now) == len(before):
        return list(map(as_before, now, before))
    return now


@pytest.mark.parametrize("release", RELEASES, ids=lambda path: path.name)
@pytest.mark.parametrize("backend", BACKENDS)
def test_a_released_database_reads_the_same_and_its_work_goes_on(release, backend, tmp_path, request):
    stored, said = (gzip.decompress((release / f"{backend}.{kind}.gz").read_bytes()) for kind in ("db", "json"))
    said, env = json.loads(said), {"LONGLINE_ALLOW_HOSTS": HOST, "LONGLINE_API_KEY": ADMIN}
    with ExitStack() as running:
        if backend == "servers":
            postgres = request.getfixturevalue("postgres")
            env |= {"LONGLINE_DATABASE_URL": postgres.new_database()}
            env |= {"LONGLINE_BROKER_URL": running.enter_context(Redis()).url}
            restore = [postgres.bin / "psql", "-v", "ON_ERROR_STOP=1", env["LONGLINE_DATABASE_URL"]]
            subprocess.run(restore, input=stored, check=True, capture_output=True)
        else:
            (tmp_path / "data").mkdir()
            (tmp_path / "data/longline.db").write_bytes(stored)
        stack, site = running.enter_context(Stack(tmp_path, workers=0, **env)), running.enter_context(FixedSite())
        stack.http.headers["Authorization"], jobs = f"Bearer {said['key']}", said["jobs"]

        for route, before in said["replies"].items():
            assert as_before(stack.http.get(route).json(), before) == before
        found = stack.http.get(f"/v1/jobs/{jobs['finished']}/search?query=tide&wait=60").json()
        assert found["passages"][0]["url"] == f"{site.url}/p1"

        receiver = Receiver(site)
        stack.start_worker()
        job = stack.finish(jobs["running"])
        assert (job["status"], job["counts"]) == ("completed", {"ok": 13, "failed": 1, "skipped": 1, "queued": 0})
        asked = {hit.path: hit.headers.get("X-Token") for hit in site.page_hits if hit.path != "/hook"}
        assert asked == {"/p5": "kept"}
        assert until(lambda: receiver.types) == ["job.finished"]

        stack.http.post(f"/v1/jobs/{jobs['bounded']}/resume", json={"max_pages": 100}).raise_for_status()
        assert stack.finish(jobs["bounded"])["counts"]["ok"] == 13
        site["/p3"] = html("Edited again")
        again = stack.run("crawl", url=site.url, since=jobs["recrawled"])
        assert [result["title"] for result in again["results"] if result.get("change") == "changed"] == ["Edited again"]
