"""Addresses are only checked here, never dialled."""

from ipaddress import IPv6Address
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from playwright.sync_api import sync_playwright

from common import chromium
from common.settings import Settings
from common.urls.guard import Guard, is_public
from models.errors import PageError

PRIVATE = """127.0.0.1 10.1.2.3 172.16.0.1 192.168.1.1 169.254.169.254 100.64.0.1 0.0.0.0 224.0.0.1 255.255.255.255
240.0.0.1 192.0.0.192 198.18.0.1 168.63.129.16 2130706433 0x7f.1 127.1 :: ::1 [::1] fe80::1 fd00::1 fec0::1 ff0e::1
::ffff:127.0.0.1 ::127.0.0.1 ::ffff:0:a00:1 64:ff9b::a00:1 64:ff9b:1::808:808 2002:7f00:1:: 2001::1 2001:db8::1"""


@pytest.mark.parametrize("host", PRIVATE.split())
async def test_addresses_that_are_not_public_are_refused(host):
    with pytest.raises(PageError, match="LONGLINE_ALLOW_HOSTS") as caught:
        await Guard([]).resolve(host, 80)
    assert caught.value.code == "blocked_address"


@pytest.mark.parametrize("host", ["8.8.8.8", "2606:4700::1111", "64:ff9b::808:808"])
async def test_public_addresses_pass(host):
    assert await Guard([]).resolve(host, 80) == [host]


@settings(derandomize=True)
@given(st.ip_addresses(v=4))
def test_wrapping_an_address_changes_nothing(address):
    wrapped = [f"::ffff:{address}", f"64:ff9b::{address}", 0x2002 << 112 | int(address) << 80]
    assert {is_public(IPv6Address(form)) for form in wrapped} == {is_public(address)}


async def test_only_a_names_public_addresses_are_given(names):
    names["mixed.test"] = ["10.0.0.1", "8.8.8.8"]
    assert await Guard([]).resolve("mixed.test", 80) == ["8.8.8.8"]


async def test_operators_allow_names_and_ranges(names):
    names.update({"wiki.test": ["192.168.0.9"], "a.wiki.test": ["192.168.0.9"], "db.test": ["10.2.0.1"]})
    guard = Guard(["wiki.test", "10.2.0.0/16", "[::1]"])
    assert [await guard.resolve(host, 80) for host in ("WIKI.test", "db.test", "::1")] == [
        ["192.168.0.9"],
        ["10.2.0.1"],
        ["::1"],
    ]
    for host in ("a.wiki.test", "192.168.0.9", "10.3.0.1"):
        with pytest.raises(PageError, match="not a public address"):
            await guard.resolve(host, 80)


async def test_trust_can_be_added_later():
    guard = Guard([], trusted := set())
    trusted.add("10.0.0.1")
    assert await guard.resolve("10.0.0.1", 80) == ["10.0.0.1"]


def test_chromium_is_found_by_setting_then_path_then_playwright(tmp_path, monkeypatch):
    def program(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch(0o755)
        return path

    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setenv("PLAYWRIGHT_BROWSERS_PATH", str(tmp_path))
    monkeypatch.delenv("LONGLINE_BROWSER_PATH", raising=False)
    assert chromium.find(Settings()) is None
    with sync_playwright() as playwright:
        expected = Path(playwright.chromium.executable_path)
    for path in (expected, tmp_path / "chromium", tmp_path / "chromium-headless-shell"):
        assert program(path) == chromium.find(Settings())
    assert chromium.find(Settings(browser_path=expected)) == expected
    assert chromium.find(Settings(browser_path=tmp_path / "absent")) is None
