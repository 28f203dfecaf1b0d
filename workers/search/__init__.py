"""Searches of outside providers: the web, public code and library docs."""

from workers.search.doctor import Probe, probe
from workers.search.jobs import look_up, run_search, web_search

__all__ = ["Probe", "look_up", "probe", "run_search", "web_search"]
