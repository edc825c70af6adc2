"""Teams and agents as plain data, and the files that hold them."""
