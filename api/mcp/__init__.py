"""Tools for agents. Their arguments, limits and replies are defined here; MCP and the Pi package are transports."""
