"""Code search providers, one to a file."""
