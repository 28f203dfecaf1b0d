"""Code that the API, the workers and the command share, and that is not a model."""

__version__ = "0.1.0"
