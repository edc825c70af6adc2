"""The user's data, as text that models read and tables that they query."""
