"""Working with the Markdown that pages became."""
