"""What describes an agent, a team and a budget. Nothing here runs anything."""
