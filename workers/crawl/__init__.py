"""Crawl, map and scrape: one loop over a leased frontier, with different rules for what enters it."""
