"""Which of an agent's settings in a package we can take."""

from itertools import takewhile

from headcount.base.errors import ApiError
from headcount.base.http.shapes import JsonObject
from headcount.domain.agents import config, hidden_settings, runtime_config
from headcount.domain.identity.permissions import defaults_for
from headcount.integrations.portability.held import ENV, flattened
from headcount.integrations.portability.package import Agent, Variable
from headcount.runtimes.gateway import SETTING
from headcount.runtimes.registry import ADAPTERS

# For an agent whose runtime is yet to be chosen. It has a place for instructions.
STAND_IN = "claude_local"
_DROPPED = {"unrecognized_keys": "means nothing here", "unsupported_setting": "would not be enforced"}


def values_in(adapter_config: JsonObject) -> JsonObject:
    """Its variables and credentials, by the names that inputs have."""
    named = hidden_settings.as_variables(adapter_config)
    return {name.removeprefix("adapterConfig.") if "." in name else ENV + name: each for name, each in named.items()}


def understood(
    adapter_type: str, agent: Agent, notes: list[str], *, forgiving: bool = False
) -> tuple[JsonObject, dict[str, Variable]]:
    """A package may be written for another system, so a setting that we lack is noted and dropped.

    With `forgiving`, so is one with a value that we refuse.
    """
    own, runtime = runtime_config.take_from_adapter_config(agent.adapter.config, agent.runtime_config)
    own = {ADAPTERS[adapter_type].config_type.aliases.get(key, key): value for key, value in own.items()}
    # Values that were written into the config are asked for, or shown for acceptance, like any other input.
    inputs = {target: _as_input(target, value) for target, value in values_in(own).items()} | flattened(agent.inputs)
    own = {key: value for key, value in own.items() if key not in (*hidden_settings.KEYS, SETTING)}
    permissions = {key: value for key, value in agent.permissions.items() if key != "projectIds"}
    settings: JsonObject = {"adapterConfig": own, "runtimeConfig": runtime, "permissions": permissions}
    while True:
        try:
            own = config.merge_adapter_config(adapter_type, {}, settings["adapterConfig"], [])
            runtime_config.merge(adapter_type, {}, settings["runtimeConfig"], [])
            config.merge_permissions(defaults_for("general"), settings["permissions"], [])
        except ApiError as error:
            detail = error.details[0] if isinstance(error.details, list) else {}
            # An item of a list takes the list with it.
            path = list(takewhile(lambda step: isinstance(step, str), detail.get("path", ())))
            if len(notes) > 50 or not path or not (forgiving or detail["code"] in _DROPPED):
                raise
            *around, key = path
            holder = settings
            for step in around:
                holder = holder[step]
            if holder.pop(key, error) is error:
                raise
            why = _DROPPED.get(detail["code"]) or f"is not valid here ({detail['message'].partition(': ')[2]})"
            notes.append(f"{'.'.join(path)} {why}, and is left out.")
        else:
            return settings | {"adapterConfig": own}, inputs


def _as_input(target: str, value: object) -> Variable:
    value = value.get("value") if isinstance(value, dict) else value
    if value is None or "REDACTED" in str(value) or not target.startswith((ENV, "headers.")):
        return Variable(kind="secret", requirement="required")
    return Variable(default=str(value).lower() if isinstance(value, bool) else str(value))
