"""The real Claude Code program, and an environment that keeps it on loopback."""

from pathlib import Path

from tests.support.programs import from_npm, scratch_env

VERSION = "2.1.358"
MADE_UP_KEY = "sk-ant-made-up-for-tests"


def claude_command() -> Path:
    return from_npm("@anthropic-ai/claude-code", VERSION, "claude")


def claude_env(server, scratch: Path) -> dict[str, str]:
    """An agent's config `env`: a home under `scratch`, a made-up key, and `server` as the only place to call."""
    home = scratch / "claude-home"
    return scratch_env(home) | {
        "CLAUDE_CONFIG_DIR": str(home / ".claude"),
        "ANTHROPIC_API_KEY": MADE_UP_KEY,
        "ANTHROPIC_BASE_URL": server.url,
        "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
        "DISABLE_AUTOUPDATER": "1",
    }
