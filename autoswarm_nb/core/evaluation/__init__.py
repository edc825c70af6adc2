"""How good a team is, on labelled rows."""
