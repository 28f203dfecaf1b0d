"""compose.yaml: checked by Compose itself, with its commands run as processes on real Redis and PostgreSQL."""

import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

import httpx
import pytest
import redis

from common.providers import ProviderKeys
from tests.cli.flower import check_flower
from tests.support.servers import Redis, free_port, until
from tests.support.stack import clean_env

FILE = Path(__file__).parents[2] / "compose.yaml"


def configure(folder):
    compose = ["docker-compose"] if shutil.which("docker-compose") else ["docker", "compose"]
    options = ["--file", FILE, "--project-directory", folder, "--profile", "searxng", "config", "--format", "json"]
    return subprocess.run([*compose, *options], env=clean_env(folder), capture_output=True, text=True)


@pytest.fixture
def services(tmp_path):
    refused = configure(tmp_path)
    assert refused.returncode and "generate it" in refused.stderr
    line = re.search(r"\(umask.*", FILE.read_text())[0]
    assert line in (FILE.parent / "docs/cli.md").read_text()
    subprocess.run(["sh", "-c", f"{line}; cp .env first; {line}; cmp .env first"], cwd=tmp_path, check=True)
    with (tmp_path / ".env").open("a") as file:
        file.write("BRAVE_API_KEY=brave\n")
    return json.loads(configure(tmp_path).stdout)["services"]


def test_only_the_api_and_flower_are_published_and_only_on_loopback(services):
    published = {name: [port["host_ip"] for port in one["ports"]] for name, one in services.items() if "ports" in one}
    assert published == {"api": ["127.0.0.1"], "flower": ["127.0.0.1"]}
    for name in ("api", "worker"):
        assert services[name]["environment"]["BRAVE_API_KEY"] == "brave"
        assert set(map(str.upper, ProviderKeys.model_fields)) <= services[name]["environment"].keys()


def test_its_commands_make_a_working_stack(services, longline, postgres, site):
    secret = services["redis"]["environment"]["REDISCLI_AUTH"]
    api_port, flower_port = free_port(), free_port()

    class Broker(Redis):
        url = property(lambda self: f"redis://:{secret}@{self.host}:{self.port}/0")

        def command(self):
            script = services["redis"]["command"][-1].replace("$$", "$").replace("/tmp/", "./")
            return ["env", f"REDISCLI_AUTH={secret}", "sh", "-c", f"{script} --bind {self.host} --port {self.port}"]

    with Broker() as broker:
        with pytest.raises(redis.AuthenticationError), redis.Redis(broker.host, broker.port, retry=None) as client:
            client.ping()
        places = {
            "0.0.0.0": "127.0.0.1",
            "8737": api_port,
            "5555": flower_port,
            "redis:6379": f"127.0.0.1:{broker.port}",
        }
        ours = {"LONGLINE_DATABASE_URL": postgres.new_database(), "LONGLINE_ALLOW_HOSTS": "127.0.0.1"}

        def here(text):
            return re.sub(rf"\b({'|'.join(map(re.escape, places))})\b", lambda found: str(places[found[0]]), text)

        def start(name):
            env = {key: here(value) for key, value in services[name]["environment"].items() if value}
            return longline.start(*map(here, services[name]["command"]), env=env | ours, stderr=subprocess.DEVNULL)

        assert start("migrate").wait(60) == 0
        parts = [start(name) for name in ("api", "worker", "flower")]
        for name in ("api", "flower"):
            check = [sys.executable, *map(here, services[name]["healthcheck"]["test"][2:])]
            until(lambda check=check: subprocess.run(check, capture_output=True).returncode == 0, pause=0.5)
        url, key = f"http://127.0.0.1:{api_port}", services["api"]["environment"]["LONGLINE_API_KEY"]
        with httpx.Client(base_url=url, headers={"Authorization": f"Bearer {key}"}, trust_env=False) as api:
            password = services["flower"]["environment"]["LONGLINE_FLOWER_PASSWORD"]
            assert secret not in check_flower(f"http://127.0.0.1:{flower_port}", password, api, site)
        assert "Front" in longline("scrape", site.url, env={"LONGLINE_URL": url, "LONGLINE_API_KEY": key}).stdout
        assert [part.poll() for part in parts] == [None] * 3
