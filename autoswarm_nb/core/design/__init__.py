"""The boss: from a task to a team that can run."""
