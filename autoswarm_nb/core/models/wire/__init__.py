"""One HTTP request to a model, and its reply or fault."""
