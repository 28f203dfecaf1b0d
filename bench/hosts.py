"""Workers as separate hosts that share only Redis and PostgreSQL, one of which is cut off. Needs root and iproute2.

Everything runs in network namespaces made for the purpose, which have no route to any other network.
"""

import argparse
import subprocess
import sys
import tempfile
import time

import sqlalchemy as sa

from bench.faults import Watched, check, page
from models import tables
from models.store.scheduling.leases import LEASE
from tests.support.servers import Postgres, Redis, until
from tests.support.site import Site
from tests.support.stack import LONGLINE, Stack

HUB = "10.87.37.1"
PAGES = 4_000


def ip(line, inside=None):
    entry = ["nsenter", "--net", "--target", str(inside)] if inside else []
    subprocess.run([*entry, "ip", *line.split()], check=True)


class Hosts(Stack):
    def start_worker(self):
        number = len(self.workers)
        env = self.env | {"LONGLINE_DATA_DIR": str(self.folder / f"host{number}")}
        command = ["unshare", "--net", "sh", "-c", 'echo; read wired; exec "$0" worker', LONGLINE]
        with (self.folder / "log").open("ab") as log:
            worker = subprocess.Popen(command, env=env, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=log)
        worker.stdout.readline()
        ip(f"link add host{number} master hub up type veth peer name eth0 netns {worker.pid}")
        for line in (f"address add 10.87.37.{10 + number}/24 dev eth0", "link set eth0 up", "link set lo up"):
            ip(line, inside=worker.pid)
        worker.stdin.close()
        self.workers.append(worker)

    def lease_count(self):
        with self.db.connect() as conn:
            return conn.scalar(sa.select(sa.func.count()).select_from(tables.leases))


def run():
    for line in ("link set lo up", "link add hub up type bridge", f"address add {HUB}/24 dev hub"):
        ip(line)
    with tempfile.TemporaryDirectory() as folder, Redis(HUB) as redis, Postgres(HUB) as postgres, Site(HUB) as site:
        site.fallback, site.latency = page, 0.1
        env = {"LONGLINE_DATABASE_URL": postgres.url(), "LONGLINE_BROKER_URL": redis.url, "LONGLINE_ALLOW_HOSTS": HUB}
        with Hosts(folder, workers=3, **env) as stack:
            url = f"{site.url}/hosts/{PAGES}/0"
            job_id = stack.submit(
                "crawl", url=url, max_pages=PAGES, concurrency=6, sitemap="skip", respect_robots=False
            )
            watched = Watched(stack, job_id, PAGES, PAGES)
            until(lambda: stack.lease_count() == 3 and len(watched.seen) > 200)
            ip("link set host0 nomaster")  # Its packets vanish, and nobody is told.
            cut = time.monotonic()
            until(lambda: stack.lease_count() == 2)
            print(f"The cut-off worker's pages went to the others after {time.monotonic() - cut:.1f} s")
            time.sleep(LEASE)
            ip("link set host0 master hub")
            mended = time.monotonic()
            until(lambda: stack.lease_count() == 3)
            print(f"It was at work again {time.monotonic() - mended:.1f} s after the link came back")
            site.latency = 0
            watched.done.wait(300)
            problems = list(check(stack, watched, site))
            print(f"{len(watched.seen):,} pages, at most {site.peak} at once; broken promises: {problems or 'none'}")
            return int(bool(problems))


def main(arguments=()):
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--inside", action="store_true", help=argparse.SUPPRESS)
    if parser.parse_args(arguments).inside:
        return run()
    return subprocess.run(["unshare", "--net", sys.executable, "-m", "bench.hosts", "--inside"]).returncode


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
