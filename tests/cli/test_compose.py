"""compose.yaml: checked by Compose itself, with its commands run as processes on real Redis and PostgreSQL."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import httpx
import pytest
import redis

from cli.commands.config import VARIABLES
from tests.cli.flower import check_flower
from tests.support.servers import Redis, free_port, until

ROOT = Path(__file__).parents[2]
# These describe the container or its neighbours, so compose.yaml or the image sets them.
SET_BY_COMPOSE = "DATA_DIR DATABASE_URL BROKER_URL URL API_KEY BROWSER_PATH FLOWER_PORT FLOWER_URL FLOWER_PASSWORD"


def configure(folder):
    compose = ["docker-compose"] if shutil.which("docker-compose") else ["docker", "compose"]
    options = ["--file", ROOT / "compose.yaml", "--project-directory", folder, "--profile", "searxng"]
    env = {name: os.environ[name] for name in ("PATH", "HOME")}
    return subprocess.run([*compose, *options, "config", "--format", "json"], env=env, capture_output=True, text=True)


def up(folder):
    """Run deploy/up in `folder`, with a `docker` that only prints its arguments."""
    shutil.copytree(ROOT / "deploy", folder / "deploy", dirs_exist_ok=True)
    (folder / "docker").write_text('#!/bin/sh\necho "$@"\n')
    (folder / "docker").chmod(0o700)
    env = {"PATH": f"{folder}:{os.environ['PATH']}"}
    assert "compose up" in subprocess.check_output([folder / "deploy/up"], env=env, cwd="/", text=True)
    return (folder / ".env").read_text()


@pytest.fixture
def services(tmp_path):
    up(tmp_path)
    return json.loads(configure(tmp_path).stdout)["services"]


def test_one_command_adds_the_missing_passwords_and_keeps_the_others(tmp_path):
    refused = configure(tmp_path)
    assert refused.returncode and "run deploy/up" in refused.stderr
    (tmp_path / ".env").write_text('export POSTGRES_PASSWORD="old"\r\n#SEARXNG_SECRET=x\nREDIS_PASSWORD=\r\nWORKERS=3')
    assert up(tmp_path) == up(tmp_path) and (tmp_path / ".env").stat().st_mode & 0o777 == 0o600
    services = json.loads(configure(tmp_path).stdout)["services"]
    assert services["postgres"]["environment"]["POSTGRES_PASSWORD"] == "old"
    assert len(services["redis"]["environment"]["REDISCLI_AUTH"]) == 48
    assert services["worker"]["deploy"]["replicas"] == 3


def test_every_setting_is_passed_on(tmp_path):
    names = VARIABLES.keys() - {f"LONGLINE_{name}" for name in SET_BY_COMPOSE.split()}
    names |= {"ALL_PROXY", "HTTPS_PROXY", "SSL_CERT_FILE", "HF_ENDPOINT", "HF_TOKEN", "HF_HUB_OFFLINE"}
    (tmp_path / ".env").write_text("".join(f"{name}=/given/{name}\n" for name in names))
    up(tmp_path)
    services = json.loads(configure(tmp_path).stdout)["services"]
    for service in (services["api"], services["worker"]):
        dropped = {name for name in names if service["environment"].get(name) != f"/given/{name}"}
        assert not dropped, "add them to x-settings in compose.yaml"
        assert service["volumes"][-1]["source"] == service["volumes"][-1]["target"] == "/given/SSL_CERT_FILE"


def test_only_the_api_and_flower_are_published_and_only_on_loopback(services):
    published = {name: [port["host_ip"] for port in one["ports"]] for name, one in services.items() if "ports" in one}
    assert published == {"api": ["127.0.0.1"], "flower": ["127.0.0.1"]}
    assert all(service["logging"]["options"]["max-size"] for service in services.values())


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
