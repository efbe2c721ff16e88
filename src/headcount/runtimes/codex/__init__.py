"""The `codex_local` adapter."""
