"""Local stacks: the API, workers and Flower as supervised processes."""
