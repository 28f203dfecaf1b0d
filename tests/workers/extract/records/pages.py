"""Helpers for tests of records."""

import csv
import io
import json

from models.requests.records import RecordOptions
from workers.document import Document
from workers.extract import extract

URL = "https://shop.test/lamps/"


def read(markup, url=URL, **options):
    """The formats and records of one page."""
    return extract(
        Document(url, markup.encode(), content_type="text/html", charset="utf-8"), RecordOptions(**options)
    ).formats


def linked(data):
    return f'<script type="application/ld+json">{data if isinstance(data, str) else json.dumps(data)}</script>'


def parse_csv(data):
    assert data.startswith(b"\xef\xbb\xbf")
    return list(csv.DictReader(io.StringIO(data.decode("utf-8-sig"), newline="")))


def table(stack, job_id, **params):
    reply = stack.http.get(f"/v1/jobs/{job_id}/export", params={"format": "csv", **params})
    assert reply.status_code == 200, reply.text
    return parse_csv(reply.content)
