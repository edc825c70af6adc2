"""`Team.match`: the rows of two tables that are the same thing, or the duplicates in one."""
