"""One narrow protocol for a model, the routes that implement it, and the wrappers that add to it."""
