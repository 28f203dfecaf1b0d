"""Tools for agents, defined, bounded and formatted once. MCP and the Pi package only carry them."""
