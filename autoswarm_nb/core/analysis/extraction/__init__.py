"""Looking for the values that a model extracted in the text that they should have come from."""
