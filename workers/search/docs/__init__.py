"""Library docs providers."""
