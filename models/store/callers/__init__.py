"""Who is calling, and what belongs to them besides jobs: keys, dashboard sessions and uploads."""
