"""The themes of a table: code groups its rows, a model names the groups, and a map tags each row."""
