"""Which texts are alike: by meaning where an embedding model can be had, and otherwise by their words."""
