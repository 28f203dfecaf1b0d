"""Searches of outside providers: the web, public code and library docs."""

from workers.search.doctor import Probe, probe
from workers.search.jobs import run_code, run_docs, run_search, web_search

__all__ = ["Probe", "probe", "run_code", "run_docs", "run_search", "web_search"]
