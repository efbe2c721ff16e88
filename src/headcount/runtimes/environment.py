"""The environment that a local program starts with."""

import os
from collections.abc import Mapping
from pathlib import Path

# Anything else in the server's environment, a provider's key above all, reaches a run only through its config.
_INHERITED = frozenset(
    {"PATH", "HOME", "USER", "LOGNAME", "SHELL", "SSH_AUTH_SOCK", "LANG", "LANGUAGE", "TZ"}
    | {"HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "NO_PROXY", "http_proxy", "https_proxy", "all_proxy", "no_proxy"}
    | {"SSL_CERT_FILE", "SSL_CERT_DIR", "CURL_CA_BUNDLE", "REQUESTS_CA_BUNDLE", "NODE_EXTRA_CA_CERTS", "GIT_SSL_CAINFO"}
    # Where the user keeps each coding program's login, if not in the usual place.
    | {"CLAUDE_CONFIG_DIR", "CODEX_HOME", "GEMINI_CLI_HOME", "PI_CODING_AGENT_DIR", "HERMES_HOME"}
)
_INHERITED_PREFIXES = ("XDG_", "LC_")
_SCRATCH_VARIABLES = (
    "PAPERCLIP_RUN_SCRATCH_DIR",
    "PAPERCLIP_TASK_SCRATCH_DIR",
    "PAPERCLIP_SCRATCH_DIR",
    "PAPERCLIP_TMPDIR",
    "TMPDIR",
    "TEMP",
    "TMP",
)


def inherited() -> dict[str, str]:
    return {
        name: value for name, value in os.environ.items() if name in _INHERITED or name.startswith(_INHERITED_PREFIXES)
    }


def for_run(configured: Mapping[str, str], ours: Mapping[str, str], scratch: Path) -> dict[str, str]:
    env = {**inherited(), **configured, **ours, **dict.fromkeys(_SCRATCH_VARIABLES, str(scratch))}
    return env | _bypassing_proxy(env, ours.get("PAPERCLIP_LISTEN_HOST"))


def _bypassing_proxy(env: Mapping[str, str], api_host: str | None) -> dict[str, str]:
    """A proxy could not reach our API, and must not be shown the run's token."""
    if not api_host or not any(name.lower() in ("http_proxy", "all_proxy") for name in env):
        return {}
    direct = env.get("no_proxy") or env.get("NO_PROXY")
    hosts = direct if direct == "*" else ",".join(filter(None, (direct, api_host)))
    return {"no_proxy": hosts, "NO_PROXY": hosts}
