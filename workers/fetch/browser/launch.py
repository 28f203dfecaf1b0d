"""Starts a local Chromium, sandboxed or confined, or connects to a remote one."""

import asyncio
import logging
import os
import re
import shlex
import socket
import sys
from enum import StrEnum
from pathlib import Path
from typing import Any

from playwright.async_api import Browser, Error, Playwright, async_playwright
from yarl import URL

from common import chromium
from common.settings import Settings
from models.errors import PageError
from workers.fetch.browser import confine

log = logging.getLogger(__name__)

_START_MS = 60_000
# Chromium reads only the last --disable-features, so this repeats those of Playwright's that matter here.
_DISABLED_FEATURES = (
    "RenderDocument",  # A new frame host for each page costs a quarter of a render's CPU.
    "AutofillServerCommunication",
    "AvoidCorsURLLoaderRestartOnRedirect",
    "AvoidUnnecessaryBeforeUnloadCheckSync",
    "HttpsFirstBalancedModeAutoEnable",
    "HttpsUpgrades",
    "MediaRouter",
    "NetworkTimeServiceQuerying",
    "OptimizationHints",
    "PaintHolding",
    "PreconnectToSearch",
    "SpareRendererForSitePerProcess",  # Tabs are reused, so a spare process is mostly started in vain.
    "ThirdPartyStoragePartitioning",
    "Translate",
)
_ARGUMENTS = (
    f"--disable-features={','.join(_DISABLED_FEATURES)}",
    "--accept-lang=en-US,en",  # As over plain HTTP.
    # Nothing may bypass the egress proxy: no name lookups and no UDP.
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    "--disable-quic",
    "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--webrtc-ip-handling-policy=disable_non_proxied_udp",
)
# Any other variable may hold a secret.
_PASSED_VARIABLES = re.compile(
    r"PATH|HOME|TMPDIR|TZ|LANG|LANGUAGE|LD_LIBRARY_PATH|CHROME_DEVEL_SANDBOX|(LC|XDG|FONTCONFIG|SSL_CERT)_\w+"
)
_UNPROTECTED = (
    "Chromium was not started, since a page that breaks into it could read Longline's keys and data: this machine "
    "allows neither its sandbox (user namespaces) nor Landlock (Linux 5.13). Enable one, use a remote Chrome "
    "(LONGLINE_BROWSER_ENDPOINT), or accept the risk with LONGLINE_BROWSER_ARGS=--no-sandbox."
)


class Protection(StrEnum):
    """What keeps a page that exploits Chromium away from the worker's secrets and data."""

    SANDBOX = "sandboxed: pages run in Chromium's own sandbox"
    LANDLOCK = "confined by Landlock, in place of its sandbox: it can read neither secrets nor data"
    NONE = "unprotected (--no-sandbox in LONGLINE_BROWSER_ARGS, and no Landlock): it can read secrets and data"


def proxy_address(settings: Settings) -> str:
    """Where Chromium reaches the egress proxy. Raises if no Chromium can be used."""
    if not settings.browser_endpoint:
        _executable(settings)
        return "127.0.0.1"
    if not settings.browser_guard_address:
        raise PageError(
            "browser_missing",
            "A remote Chrome renders only through the address guard. "
            "Set LONGLINE_BROWSER_GUARD_ADDRESS to the host at which it reaches this worker.",
        )
    return settings.browser_guard_address


async def start(playwright: Playwright, settings: Settings, proxy_url: str) -> Browser:
    if settings.browser_endpoint:
        return await _connect(playwright, settings.browser_endpoint.get_secret_value())
    browser, protection = await _start_local(playwright, settings, proxy_url)
    if protection is Protection.NONE:
        log.warning("Chromium is %s.", protection)
    return browser


async def check_protection(settings: Settings) -> Protection:
    """Start the local Chromium as a worker would, to learn which protection this machine gives it."""
    async with async_playwright() as playwright:
        with socket.socket() as no_proxy:  # Bound but not listening, so Chromium can reach nothing.
            no_proxy.bind(("127.0.0.1", 0))
            proxy_url = f"http://127.0.0.1:{no_proxy.getsockname()[1]}"
            browser, protection = await _start_local(playwright, settings, proxy_url)
            await browser.close()
    return protection


async def _start_local(playwright: Playwright, settings: Settings, proxy_url: str) -> tuple[Browser, Protection]:
    """Start Chromium with the best protection that works here. It runs with none only if the operator says so."""
    try:
        extra = shlex.split(settings.browser_args)
    except ValueError as error:
        raise PageError("browser_missing", f"LONGLINE_BROWSER_ARGS cannot be read: {error}.") from None
    path = _executable(settings)
    fallback = [Protection.LANDLOCK] if confine.landlock_version() else []
    for protection in (fallback or [Protection.NONE]) if "--no-sandbox" in extra else [Protection.SANDBOX, *fallback]:
        try:
            browser = await playwright.chromium.launch(
                **_program(path, protection),
                args=[*_ARGUMENTS, f"--user-agent={settings.user_agent}", *extra],
                chromium_sandbox=protection is Protection.SANDBOX,
                proxy={"server": proxy_url, "bypass": "<-loopback>"},
                timeout=_START_MS,
            )
        except Error as error:
            if protection is not Protection.SANDBOX or not re.search("sandbox|namespace", error.message, re.I):
                cause = [*re.findall(r"\[err\] (.+)", error.message), error.message.partition("\n")[0]][0]
                raise PageError(
                    "browser_missing", f"{path} did not start ({cause[:300]}). Run `longline browser install`."
                ) from None
        else:
            return browser, protection
    raise PageError("browser_missing", _UNPROTECTED)


def _program(path: Path, protection: Protection) -> dict[str, Any]:
    """The program for Playwright to start, and its environment: Chromium itself, or `confine` in front of it."""
    env = {name: value for name, value in os.environ.items() if _PASSED_VARIABLES.fullmatch(name)}
    is_linux_root = sys.platform == "linux" and os.geteuid() == 0
    if protection is Protection.LANDLOCK or (protection is Protection.SANDBOX and is_linux_root):
        env |= {"CONFINE_PYTHON": sys.executable, "CONFINE_PROGRAM": str(path), "CONFINE_MODE": protection.name.lower()}
        path = Path(confine.__file__).with_suffix(".sh")
    return {"executable_path": path, "env": env}


def _executable(settings: Settings) -> Path:
    if path := chromium.find(settings):
        return path
    cause = "LONGLINE_BROWSER_PATH is not a program" if settings.browser_path else "none was found"
    raise PageError("browser_missing", f"This page needs Chromium, but {cause}. Run `longline browser install`.")


async def _connect(playwright: Playwright, endpoint: str) -> Browser:
    try:
        for address in await _addresses_to_try(URL(endpoint)):
            try:
                return await playwright.chromium.connect_over_cdp(str(address), timeout=_START_MS / 2)
            except Error:  # Its text holds the endpoint, which may hold a token.
                continue
    except (OSError, ValueError):
        pass
    raise PageError("browser_unavailable", "No Chrome answered at LONGLINE_BROWSER_ENDPOINT.", retryable=True)


async def _addresses_to_try(endpoint: URL) -> list[URL]:
    """Chrome's debugging port answers only to an IP address, while a hosted browser needs its host name."""
    # Playwright adds this path itself.
    endpoint = endpoint.with_path(re.sub("/json/version/?$", "", endpoint.raw_path), encoded=True, keep_query=True)
    if endpoint.scheme not in ("http", "ws"):
        return [endpoint]
    answers = await asyncio.to_thread(socket.getaddrinfo, endpoint.raw_host, endpoint.port, type=socket.SOCK_STREAM)
    by_address = [endpoint.with_host(str(answer[4][0])) for answer in answers]
    return list(dict.fromkeys([endpoint, *by_address] if endpoint.scheme == "ws" else [*by_address, endpoint]))
