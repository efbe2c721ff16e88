"""The `claude_local` adapter: Claude Code on this machine."""
