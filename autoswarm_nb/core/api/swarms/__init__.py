"""What programs written for the `swarms` package expect. Nothing below this folder knows of it."""
