"""Web search providers, one to a file."""
