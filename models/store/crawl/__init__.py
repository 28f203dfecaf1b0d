"""The frontier of a crawl, map or scrape, and what its workers share: cookies, logins, outages and the cache."""
