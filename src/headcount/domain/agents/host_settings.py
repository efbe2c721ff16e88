"""Which of an agent's settings decide what executes on the server's machine, or which of its files are read."""

import msgspec

from headcount.base.http.shapes import JsonObject
from headcount.domain.agents.runtime_config import cheap_profile
from headcount.runtimes.registry import adapter_of

# Any other setting of a local runtime counts, so that one which a package adds is safe by default.
HARMLESS = frozenset(
    {"model", "effort", "modelReasoningEffort", "thinking", "variant", "fastMode", "search", "modelAccountId"}
    | {"instructions", "promptTemplate", "bootstrapPromptTemplate"}
    | {"timeoutSec", "silenceTimeoutSec", "graceSec", "maxTurnsPerRun", "persistSession"}
)


def host_settings(config: JsonObject) -> JsonObject:
    """Of a snapshot. It is empty for a runtime that works elsewhere, or that is used just as it comes."""
    adapter = adapter_of(config["adapterType"])
    # Which machine, that is.
    where = {"pool": pool} if (pool := config["runtimeConfig"].get("pool")) else {}
    if adapter.capabilities.remote:
        return where
    defaults = msgspec.to_builtins(adapter.config_type())
    cheap = (cheap_profile(config["runtimeConfig"]) or {}).get("adapterConfig", {})
    own = {key: value for key, value in config["adapterConfig"].items() if value != defaults.get(key)}
    settings = own | {f"cheap.{key}": value for key, value in cheap.items() if key not in HARMLESS}
    return {key: value for key, value in settings.items() if key not in HARMLESS} | where


def changes_what_executes(before: JsonObject | None, after: JsonObject) -> bool:
    """Taking a restriction away is a change too."""
    old, new = host_settings(before) if before else {}, host_settings(after)
    return old != new or bool(new and before and before["adapterType"] != after["adapterType"])
