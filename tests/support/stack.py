"""An API and its workers as separate processes, each of which can be killed and started again."""

import os
import subprocess
import sys
from functools import cache
from pathlib import Path

import httpx

from common.settings import Settings
from models.db import Database
from tests.doubles import Doubles
from tests.support.servers import free_port, until

LONGLINE = str(Path(sys.executable).with_name("longline"))
_KEYS = ("_API_KEY", "_TOKEN", "JEVON_KEY")


@cache
def shared_doubles():
    """They live as long as this process."""
    return Doubles().__enter__()


def clean_env(folder, **more):
    """None of this user's settings or keys, every outside service on loopback, and all files under `folder`."""
    env = {k: v for k, v in os.environ.items() if not k.startswith("LONGLINE_") and not k.endswith(_KEYS)}
    env = {k: v for k, v in env.items() if not k.lower().endswith("_proxy")}
    env["LONGLINE_REMOVAL_DELAY"] = "0.05"
    env.pop("PYTHONDONTWRITEBYTECODE", None)
    env |= {k: v for k, v in os.environ.items() if k == "LONGLINE_BROWSER_PATH"}
    env |= {name: url for name, url in shared_doubles().urls.items() if name != "LONGLINE_SEARXNG_URL"}
    return env | {"LONGLINE_DATA_DIR": str(folder / "data"), "XDG_CONFIG_HOME": str(folder / "config"), **more}


class Stack:
    """On SQLite and files, unless `env` names PostgreSQL and Redis. It may reach 127.0.0.1 and no other address."""

    def __init__(self, folder, workers=2, **env):
        self.folder, self.port, self.size = Path(folder), free_port(), workers
        (self.folder / "stack").mkdir(parents=True, exist_ok=True)
        ours = {"LONGLINE_ALLOW_HOSTS": "127.0.0.1", "LONGLINE_STACK_DIR": str(self.folder / "stack")}
        self.env = clean_env(self.folder, **ours | env)
        self.url = f"http://127.0.0.1:{self.port}"
        key = self.env.get("LONGLINE_API_KEY")
        self.http = httpx.Client(
            base_url=self.url, timeout=150, headers={"Authorization": f"Bearer {key}"} if key else {}
        )
        database_url = self.env.get("LONGLINE_DATABASE_URL")
        self.db = Database(Settings(data_dir=self.folder / "data", database_url=database_url))
        self.workers = []

    def __enter__(self):
        self.db.migrate()
        self.start_api()
        for _ in range(self.size):
            self.start_worker()
        try:
            self.wait_ready()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        for process in (self.api, *self.workers):
            process.terminate()
        for process in (self.api, *self.workers):
            try:
                process.wait(10)
            except subprocess.TimeoutExpired:
                process.kill()
        self.http.close()
        self.db.engine.dispose()

    def spawn(self, *arguments):
        with (self.folder / "log").open("ab") as log:
            return subprocess.Popen([LONGLINE, *arguments], env=self.env, cwd=self.folder, stdout=log, stderr=log)

    def start_api(self):
        self.api = self.spawn("api", "--port", str(self.port))

    def revive(self):
        """Start again whatever has died, as a supervisor would."""
        if self.api.poll() is not None:
            self.start_api()
        self.workers = [worker for worker in self.workers if worker.poll() is None]
        while len(self.workers) < self.size:
            self.start_worker()

    def start_worker(self):
        self.workers.append(self.spawn("worker"))

    def is_ready(self):
        try:
            return self.http.get("/readyz").json().get("workers", 0) >= self.size
        except httpx.TransportError:
            return False

    def wait_ready(self):
        def ready():
            assert self.api.poll() is None and all(worker.poll() is None for worker in self.workers), self.log
            return self.is_ready()

        until(ready)

    @property
    def log(self):
        return (self.folder / "log").read_text()

    def submit(self, kind, **request):
        reply = self.http.post(f"/v1/{kind}", json=request)
        assert reply.status_code == 202, reply.text
        return reply.json()["id"]

    def job(self, job_id, wait=0):
        return self.http.get(f"/v1/jobs/{job_id}", params={"wait": wait}).raise_for_status().json()

    def finish(self, job_id):
        """The job, once it has ended, with all its `results`."""
        job = self.job(job_id, wait=120)
        assert job["finished_at"], job
        return job | {"results": self.results(job_id)}

    def run(self, kind, **request):
        return self.finish(self.submit(kind, **request))

    def results(self, job_id, **params):
        """All that are stored now."""
        found, after = [], 0
        while True:
            page = self.http.get(f"/v1/jobs/{job_id}/results", params={"after": after, "limit": 1000, **params}).json()
            found += page["results"]
            if page["done"] or page["next"] == after:
                return found
            after = page["next"]
