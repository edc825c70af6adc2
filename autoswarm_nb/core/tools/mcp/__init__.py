"""The tools of MCP servers. Only `link` imports the SDK, which is an extra."""
