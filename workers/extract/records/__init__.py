"""A page's records: from the request's selectors, or else from what the page declares."""

from typing import Any

from turbohtml import Document

from models.requests.records import RecordOptions
from workers.extract.data import read_items
from workers.extract.links import Resolver
from workers.extract.records.declared import declared_records
from workers.extract.records.selected import SelectorReader


def read_records(tree: Document, url: str, title: str, resolver: Resolver, options: RecordOptions) -> dict[str, Any]:
    """The result's `data`, `records`, `record_urls` and `record_errors`. `tree` must not have been cleaned."""
    found: dict[str, Any] = {}
    errors: list[dict[str, Any]] = []
    locale = ((tree.root and (tree.root.attr("lang") or tree.root.attr("xml:lang"))) or "").strip()[:35]
    if "data" in options.formats:
        found["data"], problems = read_items(tree, resolver)
        errors += [{"code": "bad_json_ld", "message": problem} for problem in problems]
    if options.fields:
        reader = SelectorReader(options, resolver, locale)
        found["records"], found["record_urls"] = reader.read(tree, url)
        errors += reader.errors
    elif "data" in found and not options.extract:
        found["records"], found["record_urls"] = declared_records(found["data"], url, title, resolver, locale)
    return found | {"record_errors": errors} if errors else found
