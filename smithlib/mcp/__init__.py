"""smith-mcp: the history as read-only tools for agents."""
