"""Teams at work on the user's own data: context, SQL, map and compare."""
