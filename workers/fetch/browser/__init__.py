"""Rendering. A worker's `Browser` keeps one `Chromium`, in which each job has a `Context` of reused `Tab`s.

A `PageLoad` takes a tab through one page. Everything that Chromium sends goes through the `EgressProxy`.
"""
