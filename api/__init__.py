"""The HTTP layer: validate, store, enqueue, read back."""
