"""Other people's MCP servers, who may use which of their tools, and each call. `integrations/tools` makes the calls."""
