"""Who may set an execution policy or checks, and what they may name."""

from collections.abc import Mapping
from typing import Any

import msgspec

from headcount.base.database import Tx
from headcount.base.errors import Forbidden, Unprocessable
from headcount.domain.agents.checks import employee_named_in
from headcount.domain.gates.model import ExecutionPolicy, StageType, StoredChecks, StoredPolicy
from headcount.domain.identity.permissions import Permission

COLUMNS = ("execution_policy", "checks")
PERMISSION_FOR: dict[StageType, Permission] = {"review": "canReview", "approval": "canApprove"}


def as_stored(values: dict[str, Any]) -> dict[str, Any]:
    """A policy with no stages is no policy."""
    stored = values | {name: msgspec.to_builtins(values[name]) for name in COLUMNS if name in values}
    if stored.get("execution_policy") and not stored["execution_policy"]["stages"]:
        stored["execution_policy"] = None
    return stored


async def check_change(tx: Tx, changed: Mapping[str, Any], policy: StoredPolicy | None, checks: StoredChecks) -> None:
    """`policy` and `checks` are what would be replaced. Anyone may add where there is none, which only tightens."""
    replaces = ("execution_policy" in changed and policy) or ("checks" in changed and checks)
    if replaces and not tx.actor.has_role("admin"):
        raise Forbidden("Only the board can change an execution policy or checks that are set.", code="gates_are_set")
    if _commands(changed.get("checks", [])) - _commands(checks):
        tx.actor.require_instance_owner("set a check's command")
    if changed.get("execution_policy"):
        await _check_participants(tx, msgspec.convert(changed["execution_policy"], ExecutionPolicy))


def _commands(checks: StoredChecks) -> set[str]:
    return {each["command"] for each in checks if each["command"]}


async def _check_participants(tx: Tx, policy: ExecutionPolicy) -> None:
    for stage in policy.stages:
        if not stage.participants and stage.approvals_needed > 1:
            sql = "SELECT count(*) FROM users WHERE role_in($1, id) <> 'viewer'"
            if stage.approvals_needed > (people := await tx.value(sql, tx.company_id)):
                message = f"a stage needs {stage.approvals_needed} approvals, and only {people} can give one."
                raise Unprocessable(f"executionPolicy: {message}")
        for participant in stage.participants:
            if participant.user_id:
                await require_person(tx, "executionPolicy", participant.user_id)
            if participant.agent_id:
                agent = await employee_named_in(tx, "executionPolicy", participant.agent_id)
                if not agent.permissions[needed := PERMISSION_FOR[stage.type]]:
                    raise Unprocessable(f"executionPolicy: {agent.name} lacks the {needed} permission.")


async def require_person(tx: Tx, field: str, user_id: str) -> None:
    if not await tx.value("SELECT role_in($1, $2) <> 'viewer'", tx.company_id, user_id):
        message = f"{field}: there is no person {user_id} in this company who can take work. A viewer cannot."
        raise Unprocessable(message, code="unknown_reference")
