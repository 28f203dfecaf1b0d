"""What users look up: lists of jobs and results, full-text search, broken links, the overview and metrics."""
