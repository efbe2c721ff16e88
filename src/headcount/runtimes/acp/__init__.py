"""The `acp` adapter, for any agent that speaks the Agent Client Protocol."""
