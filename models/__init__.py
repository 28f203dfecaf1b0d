"""Requests, results, errors, tables, and every query."""

from typing import Any

Json = dict[str, Any]
