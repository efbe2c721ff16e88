"""The tool gateway: it speaks MCP to a company's tool servers, on behalf of agents that never see the credentials."""
