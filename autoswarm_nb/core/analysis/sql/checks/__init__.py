"""Checks of a query that ran, made in code on its tree and on the data. They call no model."""
