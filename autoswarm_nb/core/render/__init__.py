"""Answers and their evidence as HTML that runs nothing and fetches nothing. The same data gives the same bytes."""
