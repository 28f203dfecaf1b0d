"""Starts a local Chromium, or connects to a remote one."""

import asyncio
import logging
import os
import re
import shlex
import socket
from pathlib import Path

from playwright.async_api import Browser, Error, Playwright
from yarl import URL

from common import chromium
from common.settings import Settings
from models.errors import PageError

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
    "ThirdPartyStoragePartitioning",
    "Translate",
)
_ARGUMENTS = (
    f"--disable-features={','.join(_DISABLED_FEATURES)}",
    # Nothing may go round the gate: no name lookups and no UDP.
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    "--disable-quic",
    "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--webrtc-ip-handling-policy=disable_non_proxied_udp",
)
_SECRET_VARIABLE = re.compile(r"^LONGLINE_|KEY|TOKEN|SECRET|PASSWORD", re.I)


def gate_address(settings: Settings) -> str:
    """Where Chromium reaches the gate. Raises if no Chromium can be used."""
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


async def start(playwright: Playwright, settings: Settings, gate_url: str) -> Browser:
    if settings.browser_endpoint:
        return await _connect(playwright, settings.browser_endpoint.get_secret_value())
    try:
        extra = shlex.split(settings.browser_args)
    except ValueError as error:
        raise PageError("browser_missing", f"LONGLINE_BROWSER_ARGS cannot be read: {error}.") from None
    path, sandbox = _executable(settings), os.geteuid() != 0  # Chromium has no sandbox for root.
    while True:
        try:
            return await playwright.chromium.launch(
                executable_path=path,
                args=[*_ARGUMENTS, *extra],
                chromium_sandbox=sandbox,
                proxy={"server": gate_url, "bypass": "<-loopback>"},
                env={name: value for name, value in os.environ.items() if not _SECRET_VARIABLE.search(name)},
                timeout=_START_MS,
            )
        except Error as error:
            if not (sandbox and re.search("sandbox|namespace", error.message, re.I)):
                cause = [*re.findall(r"\[err\] (.+)", error.message), error.message.partition("\n")[0]][0]
                raise PageError(
                    "browser_missing", f"{path} did not start ({cause[:300]}). Run `longline browser install`."
                ) from None
            log.warning("Chromium's sandbox cannot run on this machine, so it runs without one.")
            sandbox = False


def _executable(settings: Settings) -> Path:
    if path := chromium.find(settings):
        return path
    cause = "LONGLINE_BROWSER_PATH is not a program" if settings.browser_path else "none was found"
    raise PageError("browser_missing", f"This page needs Chromium, but {cause}. Run `longline browser install`.")


async def _connect(playwright: Playwright, endpoint: str) -> Browser:
    try:
        for address in await _spellings(URL(endpoint)):
            try:
                return await playwright.chromium.connect_over_cdp(str(address), timeout=_START_MS / 2)
            except Error:  # Its text holds the endpoint, which may hold a token.
                continue
    except (OSError, ValueError):
        pass
    raise PageError("browser_unavailable", "No Chrome answered at LONGLINE_BROWSER_ENDPOINT.", retryable=True)


async def _spellings(endpoint: URL) -> list[URL]:
    """Chrome's own port answers only to an address, while a hosted browser needs its name."""
    # Playwright adds this path itself.
    endpoint = endpoint.with_path(re.sub("/json/version/?$", "", endpoint.raw_path), encoded=True, keep_query=True)
    if endpoint.scheme not in ("http", "ws"):
        return [endpoint]
    answers = await asyncio.to_thread(socket.getaddrinfo, endpoint.raw_host, endpoint.port, type=socket.SOCK_STREAM)
    by_address = [endpoint.with_host(str(answer[4][0])) for answer in answers]
    return list(dict.fromkeys([endpoint, *by_address] if endpoint.scheme == "ws" else [*by_address, endpoint]))
