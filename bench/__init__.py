"""Benchmarks. `python -m bench` runs them; `docs/benchmarks.md` has the figures and the method."""
