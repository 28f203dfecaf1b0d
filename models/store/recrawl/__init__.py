"""Comparing a job's pages or hits with those of earlier jobs."""
