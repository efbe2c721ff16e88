"""The `cursor` adapter."""
