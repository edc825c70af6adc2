"""`Python()`: code that an agent writes, run on the tables in a process that the operating system confines."""
