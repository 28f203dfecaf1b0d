"""Real parts for tests and benchmarks: servers, a stack of Longline processes, and a site to crawl."""
