"""Copies of a site as users keep them: a store of chunks and a folder."""

import json
import os
import re
from unittest.mock import patch

from cli import main


def changes(job, site):
    return {result["url"].removeprefix(site.url): result.get("change") for result in job["results"]}


def chunks(stack, job, **params):
    reply = stack.http.get(f"/v1/jobs/{job['id']}/export", params={"format": "chunks", **params})
    return [json.loads(line) for line in reply.raise_for_status().iter_lines()]


def applied(store, lines):
    for chunk in lines:
        if chunk.get("deleted"):
            del store[chunk["id"]]
        else:
            store[chunk["id"]] = chunk | {"seq": None}
    return store


def write_folder(stack, job, folder):
    """`longline results JOB -o FOLDER`, in this process, which saves its imports."""
    with patch.dict(os.environ, stack.env | {"LONGLINE_URL": stack.url}, clear=True):
        assert main._run(["results", job["id"], "-o", str(folder), "--quiet"]) == 0
    return folder


def contents(folder):
    """Every file and folder, without the times at which the pages were fetched."""
    return {
        str(path.relative_to(folder)): path.is_file() and re.sub(r"\nfetched_at: .*", "", path.read_text())
        for path in folder.rglob("*")
    }


def pages_in(folder):
    """`requested_url` is left out: of two links that lead to one page, a crawl names the one that it took first."""
    texts = {path: text for path, text in contents(folder).items() if not path.endswith(".longline.jsonl")}
    return {path: text and re.sub(r"\nrequested_url: .*", "", text) for path, text in texts.items()}
