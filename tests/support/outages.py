"""The ways in which a whole site breaks for a while."""

import contextlib
import gzip
import secrets
import time
from urllib.parse import quote

from aiohttp import web

_CHALLENGE = "<title>Just a moment...</title><p>Checking your browser before you go on."
_SIGN_IN = "<title>Anmelden</title><form method=post><input name=user><input type=password name=pw><button>Los</form>"


def _status(status, text="Something is wrong.", **headers):
    async def answer(_):
        return web.Response(status=status, text=text, content_type="text/html", headers=headers)

    return answer


async def _notice(request):
    """It differs for each request, and has no English word in it."""
    details = f"{request.path} {time.time()} {secrets.randbelow(10**9):x}0"
    return (
        f"<!doctype html><title>メンテナンス中</title><h1>メンテナンス中</h1><p>しばらくお待ちください。 {details}</p>"
    )


async def _notice_in_layout(_):
    menu = '<nav><a href="/">Accueil</a></nav>'
    return f"<!doctype html><title>Site</title>{menu}<main><p>La base de données ne répond pas, désolé.</p></main>"


async def _long_notice(_):
    return "<title>Mantenimiento</title><main><p>" + "Volvemos enseguida, gracias por su paciencia. " * 100


async def _reset(request):
    request.transport.abort()
    return web.Response()


async def _cut_gzip(_):
    body = gzip.compress(f"<title>Cut</title><p>{secrets.token_hex(5_000)}".encode())
    return web.Response(body=body[: len(body) // 2], content_type="text/html", headers={"Content-Encoding": "gzip"})


async def to_sign_in(request):
    if request.path == "/login":
        return _SIGN_IN
    return web.Response(status=302, headers={"Location": f"/login?next={quote(request.path, safe='')}"})


async def sign_in_form(_):
    return _SIGN_IN


async def _to_notice(request):
    if request.path == "/wartung":
        return "<title>Wartung</title><main><p>" + "Wir sind gleich wieder da. " * 200
    return web.Response(status=302, headers={"Location": "/wartung"})


FAULTS = {
    "restart": None,
    **{str(status): _status(status) for status in (403, 404, 500, 502, 503, 504, 522)},
    "challenge": _status(403, _CHALLENGE, **{"cf-mitigated": "challenge"}),
    "reset": _reset,
    "cut_gzip": _cut_gzip,
    "blank": _status(200, ""),
    "notice": _notice,
    "notice_in_layout": _notice_in_layout,
    "long_notice": _long_notice,
    "redirect_to_notice": _to_notice,
}


@contextlib.contextmanager
def broken(site, fault):
    if fault == "restart":
        site.stop_listening()
    site.stand_in = FAULTS[fault]
    try:
        yield
    finally:
        site.stand_in = None
        if fault == "restart":
            site.listen_again()
