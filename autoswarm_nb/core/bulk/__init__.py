"""Many runs under one budget: a run for each row of a table."""
