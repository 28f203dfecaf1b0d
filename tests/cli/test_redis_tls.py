"""`rediss://` against a real Redis: its certificate is verified, by Celery and by Flower's own client."""

import httpx
import pytest
import redis
import trustme
from flower.utils.broker import Broker

from common.queue import Queue, celery_app
from common.settings import Settings
from models.errors import Invalid
from tests.support.servers import Redis, free_port, until
from tests.support.site import html


class TlsRedis(Redis):
    """Its certificate is for the address 127.0.0.1, and not for the name localhost."""

    def command(self):
        authority = trustme.CA()
        self.tls_port, self.ca = free_port(), self.folder / "ca.pem"
        authority.cert_pem.write_to_path(self.ca)
        authority.issue_cert("127.0.0.1").private_key_and_cert_chain_pem.write_to_path(self.folder / "server.pem")
        files = ["--tls-cert-file", "server.pem", "--tls-key-file", "server.pem", "--tls-auth-clients", "no"]
        return [*super().command(), "--tls-port", str(self.tls_port), *files]


@pytest.fixture(scope="module")
def broker():
    with TlsRedis() as server:
        yield server


@pytest.mark.parametrize(
    ("host", "query", "connects"),
    [
        ("127.0.0.1", "", False),
        ("localhost", "?ssl_ca_certs={ca}", False),
        ("127.0.0.1", "?ssl_ca_certs={ca}", True),
        ("127.0.0.1", "?ssl_cert_reqs=none", True),
    ],
)
async def test_only_a_trusted_certificate_is_accepted(broker, host, query, connects):
    settings = Settings(broker_url=f"rediss://{host}:{broker.tls_port}/0{query.format(ca=broker.ca)}")
    assert (Queue(settings).depth() is not None) == connects
    conf = celery_app(settings).conf
    flowers_client = Broker(conf.broker_url, broker_use_ssl=conf.broker_use_ssl)
    if connects:
        assert await flowers_client.queues(["empty"]) == [{"name": "empty", "messages": 0}]
    else:
        with pytest.raises(redis.ConnectionError, match="certificate"):
            await flowers_client.queues(["empty"])


def test_a_misspelt_option_is_named(broker):
    with pytest.raises(Invalid, match="ssl_cert_reqs"):
        celery_app(Settings(broker_url=f"rediss://127.0.0.1:{broker.tls_port}/0?ssl_cert_reqs=requierd"))


def test_a_server_works_with_the_authority_in_ssl_cert_file(broker, longline, site):
    env = {"LONGLINE_BROKER_URL": f"rediss://127.0.0.1:{broker.tls_port}/0", "SSL_CERT_FILE": str(broker.ca)}
    env |= {"LONGLINE_ALLOW_HOSTS": "127.0.0.1", "LONGLINE_FLOWER_PASSWORD": "flower-secret"}
    server = longline.serve("--workers", 1, env=env)
    site["/"] = html("Front")
    assert "Front" in longline("scrape", site.url, env={"LONGLINE_URL": server.url}).stdout
    with httpx.Client(base_url=server.flower, auth=("longline", "flower-secret"), trust_env=False) as flower:
        until(lambda: flower.get("/api/workers", params={"refresh": 1}).json())
        assert flower.get("/api/queues/length").json()["active_queues"]
