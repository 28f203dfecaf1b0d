import json
from http.cookiejar import Cookie, MozillaCookieJar

import pytest

from cli.flags import Request
from models.errors import Invalid

LINES = [
    "# Netscape HTTP Cookie File",
    "#HttpOnly_.a.org\tTRUE\t/\tTRUE\t0\tsid\ts=1",
    "docs.a.org\tFALSE\t/\tFALSE\t9999999999\tempty\t",
    "docs.a.org\tFALSE\t/\tFALSE\t1\told\t1",
    "a.org\tFALSE\t/\tFALSE\t0\tparent\t1",
    ".bank.example\tTRUE\t/\tTRUE\t0\tprivate\t1",
]
STATE = {
    "cookies": [
        {"name": "sid", "value": "s=1", "domain": ".a.org", "path": "/", "expires": -1, "secure": True},
        {"name": "empty", "value": "", "domain": "docs.a.org", "path": "/", "expires": 9999999999.5, "secure": False},
        {"name": "private", "value": "1", "domain": "bank.example", "path": "/", "expires": -1, "secure": True},
    ],
    "origins": [],
}


def cookies(path, url):
    return Request.of("crawl", {"cookies": [str(path)]}, url=url).validate().cookies


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("text", ["\n".join(LINES), "\r\n".join(LINES[1:]).expandtabs(), json.dumps(STATE)])
def test_only_the_sites_own_cookies_are_taken(tmp_path, text, encoding):
    (path := tmp_path / "saved").write_bytes(text.encode(encoding))
    taken = cookies(path, "http://docs.a.org/start")
    assert taken["http://docs.a.org"] == {"empty": ""}
    assert taken["https://docs.a.org"] == {"sid": "s=1", "empty": ""}
    assert "private" not in str(taken)


def test_session_cookies_as_python_saves_them(tmp_path):
    """Their expiry is an empty cell."""
    jar = MozillaCookieJar(tmp_path / "cookies.txt")
    jar.set_cookie(
        Cookie(0, "sid", "1", None, False, "a.org", False, False, "/", True, False, None, True, None, None, {})
    )
    jar.save(ignore_discard=True)
    assert cookies(jar.filename, "http://a.org")["http://a.org"] == {"sid": "1"}


def test_a_file_that_is_of_no_use_is_named(tmp_path):
    for text, problem in (
        (None, "No such file"),
        ("\nhello", "neither .*: line 2"),
        ('{"cookies": [{"name": "a"}]}', "'domain' is missing"),
        ("\n".join(LINES), "no unexpired cookie"),
    ):
        if text:
            (tmp_path / "cookies.txt").write_text(text)
        with pytest.raises(Invalid, match=problem):
            cookies(tmp_path / "cookies.txt", "b.org")
