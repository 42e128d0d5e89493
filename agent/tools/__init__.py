"""What the agent can look up. Code, the model and MCP clients use the same tools, the same way.
No tool changes anything, and none is told by its caller whose account to read."""
