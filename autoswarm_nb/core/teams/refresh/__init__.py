"""A conversation's queries, charts and code, run again on new data."""
