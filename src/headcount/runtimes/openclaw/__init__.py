"""The `openclaw_gateway` adapter."""
