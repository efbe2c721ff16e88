"""The options that set an agent's or a project's variables, and how those are shown."""

import os
import re
from dataclasses import dataclass
from typing import Annotated

from headcount.cli.client.api import Json
from headcount.cli.failure import Failure
from headcount.cli.inputs import option
from headcount.cli.session import Session


@dataclass(frozen=True, kw_only=True)
class VariableOptions:
    env: Annotated[
        list[str] | None, option("NAME[=VALUE]", "A variable; repeatable. NAME alone copies it from your shell.")
    ] = None
    secret: Annotated[
        list[str] | None,
        option("NAME[=SECRET[@N]]", "Bind a variable to a stored secret, or to its version N; repeatable."),
    ] = None
    unset_env: Annotated[list[str] | None, option("NAME", "Remove a variable; repeatable.")] = None

    @property
    def changes_variables(self) -> bool:
        return bool(self.env or self.secret or self.unset_env)

    def variables(self, cli: Session, before: Json) -> Json:
        """The server replaces `env` whole, and keeps the value of a variable that comes back redacted."""
        variables = dict(before)
        for name in self.unset_env or ():
            if variables.pop(name, None) is None:
                raise Failure(f"It has no variable {name}.")
        for setting in self.env or ():
            name, has_value, value = setting.partition("=")
            if not has_value and name not in os.environ:
                raise Failure("An --env names a variable that your shell does not export. Write NAME=VALUE.")
            variables[name] = value if has_value else os.environ[name]
        for setting in self.secret or ():
            name, _, typed = setting.partition("=")
            variables[name] = binding_to(cli, typed or name)
        return variables


def binding_to(cli: Session, typed: str) -> Json:
    pinned = re.fullmatch(r"(.+)@([0-9]{1,9})", typed)
    secret = cli.names.secret(pinned[1] if pinned else typed)
    return {"type": "secret_ref", "secretId": secret["id"], "version": int(pinned[2]) if pinned else "latest"}


def describe_variables(cli: Session, env: Json) -> str:
    return ", ".join(
        f"{name} ({_bound_secret(cli, entry)})" if entry["type"] == "secret_ref" else name
        for name, entry in env.items()
    )


def _bound_secret(cli: Session, binding: Json) -> str:
    # Only the board can list secrets.
    if cli.names.caller["agentId"]:
        return "a secret"
    version = "" if binding["version"] == "latest" else f", version {binding['version']}"
    names = (f"secret {each['name']}{version}" for each in cli.names.secrets if each["id"] == binding["secretId"])
    return next(names, "a deleted secret")
