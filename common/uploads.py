"""The URLs of uploaded files. A job names such a file as it would a page, and it is read from the database."""

from urllib.parse import quote

from common.urls import parse_url

PREFIX = "https://upload.invalid/"  # No site can have a name under `.invalid`.


def upload_url(upload_id: str, name: str) -> str:
    return parse_url(f"{PREFIX}{upload_id}/{quote(name, safe='', errors='replace')}")


def upload_id_of(url: str) -> str | None:
    return url.removeprefix(PREFIX).partition("/")[0] if url.startswith(PREFIX) else None
