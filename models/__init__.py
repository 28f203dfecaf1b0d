"""Requests, results, errors, tables, and every query."""
