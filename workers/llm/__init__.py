"""Records and summaries from the operator's language model. Only a request that asks for them loads this package."""
