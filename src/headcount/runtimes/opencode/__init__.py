"""The `opencode_local` adapter."""
