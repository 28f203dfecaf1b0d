"""Schedules, their runs, and Firecrawl's monitors."""
