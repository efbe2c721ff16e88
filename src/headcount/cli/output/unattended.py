"""What several commands say about work that waits."""

import shlex
from collections.abc import Sequence

from headcount.base.money import format_dollars
from headcount.cli.client.api import Json
from headcount.cli.client.matching import short_id
from headcount.cli.output.printer import Cell, Columns
from headcount.cli.output.words import counted, listed, moment, state, wake_reason
from headcount.cli.session import Session

_NAMED_AGENTS = 3

# The command that does what `why` asks for, by its reason.
_REMEDIES = {
    "backlog": "issue assign {issue} AGENT",
    "unassigned": "issue assign {issue} AGENT",
    "running": "run log {run} --follow",
    "retry": "agent wake {agent} --issue {issue}",
    "next_move": "agent wake {agent} --issue {issue}",
    "agent_resting": "agent wake {agent} --issue {issue}",
    "agent_at_limit": "agent update {agent} --max-runs N",
    "company_at_limit": "company update --max-runs N",
    "rate_limit": "hold lift {hold}",
    "agent_failing": "escalation retry {escalation}",
    "escalated_failed": "escalation retry {escalation}",
    "escalated_setup": "escalation retry {escalation}",
    "escalated_help": "escalation retry {escalation} -m TEXT",
    "escalated": "escalation show {escalation}",
    "escalated_blocked": "escalation retry {escalation} -m TEXT",
    "question": "question show {issue} (then accept, reject or answer)",
    "blocked": "issue unblock {issue} -m TEXT",
    "no_progress": "issue continue {issue} (or stop)",
    "chain_spent": "chain continue {chain} (or stop)",
    "paused": "agent resume {agent}",
    "pending_approval": "approval list --agent {agent}",
    "approval": "approval show {approval} (then approve, reject or revise)",
    "strategy": "approval show {approval} (then approve, reject or revise)",
    "budget": "budget resolve {incident} --raise-to AMOUNT (or --override AMOUNT)",
    "budget_spent": "budget resolve {incident} --raise-to AMOUNT (or --override AMOUNT)",
    "run_cap": "budget resolve {incident} --one-more-run (or --raise-to AMOUNT)",
    "set_up": "set-up",
    "routine_failed": "routine show {routine}",
    "notification_failed": "channel history {channel}",
    "budget_held": "budget list",
    "budget_warning": "budget resolve {incident} --raise-to AMOUNT (or --keep)",
    "project_paused": "project resume {awaited}",
    "company_paused": "company resume",
    "company_archived": "company resume",
    "instance_paused": "resume",
    "timer": "agent update {agent} --wakes",
    "takes_no_wakes": "agent update {agent} --wakes",
    "blockers": "why {first}",
    "subtasks": "why {first}",
    "dead_blocker": "issue unblock {issue} --by {first}",
    "review": "issue update {issue} --status done",
    "verdict": "review show {issue} (then approve or request-changes)",
    "checks": "review show {issue}",
    "assigned": "issue update {issue} --status done",
    "merge_awaiting_approval": "workspace merge {issue}",
    "merge_failed": "workspace merge {issue}",
}

# The reason that each kind of item in the inbox has, where the two differ.
_REASON_OF_KIND = {
    "hire": "approval",
    "help": "escalated_help",
    "run_failed": "escalated_failed",
    "setup_failed": "escalated_setup",
    "stalled": "takes_no_wakes",
    "chain_warning": "chain_spent",
    "account_limit": "rate_limit",
    "merge": "merge_awaiting_approval",
}


def why_facts(cli: Session, issue: Json, why: Json) -> dict[str, Cell]:
    """Of the issue, only `identifier` is needed when `why` names an agent."""
    awaited = why["waitingOn"] or {"name": "", "id": None, "type": None}
    agent_id = why.get("agentId") or issue["reviewerAgentId"] or issue["assigneeAgentId"]
    names = {"issue": issue["identifier"], "awaited": awaited["name"], "first": awaited["name"].partition(",")[0]}
    return {
        "Why": why["message"],
        "Waits on": None if why["state"] == "running" else awaited["name"],
        "Since": moment(why["since"]),
        "Until": moment(why["until"]),
        "To move it": why["action"],
        "Command": None if cli.names.caller["agentId"] else _command(cli, why["reason"], why, agent_id, names),
    }


def command_for_item(cli: Session, item: Json) -> str | None:
    """The command that resolves an item of the inbox."""
    kind: str = item["kind"]
    if kind == "budget_stop":
        kind = "run_cap" if item["runId"] else "budget"
    if kind == "review" and item.get("revision"):
        kind = "verdict"
    if kind == "run_failed" and not item.get("escalationId"):
        return f"headcount run show {short_id(item['runId'])}"
    if kind == "blocked" and item.get("escalationId"):
        kind = "escalated_blocked"
    return _command(cli, _REASON_OF_KIND.get(kind, kind), item, item["agentId"], {"issue": item["issueIdentifier"]})


def _command(cli: Session, reason: str, about: Json, agent_id: str | None, names: Json) -> str | None:
    if (template := _REMEDIES.get(reason)) is None:
        return None
    if "{incident}" in template and not about.get("incidentId"):
        template = "budget list"
    nouns = ("run", "hold", "escalation", "chain", "incident", "approval", "routine", "channel")
    ids = {noun: short_id(about.get(f"{noun}Id") or "") for noun in nouns}
    agent = cli.names.name("agent", agent_id) if "{agent}" in template else None
    quoted = {name: shlex.quote(value or "") for name, value in (names | ids | {"agent": agent}).items()}
    return f"headcount {template.format_map(quoted)}"


def print_steps(cli: Session, steps: Sequence[Json]) -> None:
    columns: Columns = {
        "RUN ID": lambda step: short_id(step["runId"]),
        "AGENT": lambda step: step["agentName"],
        "ISSUE": lambda step: step["issueIdentifier"],
        "WHY": lambda step: wake_reason(step["reason"], step),
        "STATUS": lambda step: state(step["status"]),
        "COST": lambda step: format_dollars(step["costMicros"]),
    }
    cli.out.table(columns, steps, empty="No run has started.")


def held_agents(hold: Json) -> str:
    others = hold["agentCount"] - _NAMED_AGENTS
    return listed([*hold["agentNames"][:_NAMED_AGENTS], counted(others, "other") if others > 0 else None])


def end_of_hold(hold: Json) -> str:
    if hold["isProbing"]:
        return "one run is trying now"
    return f"{'resets' if hold['isStated'] else 'next try'} {moment(hold['until'])}"


def paused(name: str, *, now: bool) -> str:
    runs = "are stopped" if now else "will finish"
    return f"Paused {name}. Its running runs {runs}, and no more will start."
