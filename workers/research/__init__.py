"""Research: read pages in batches, score them and their links, and follow the links that look best."""

from workers.research.job import run_research

__all__ = ["run_research"]
