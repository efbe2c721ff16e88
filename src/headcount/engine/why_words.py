"""Every answer that `why` can give."""

from typing import Literal, NamedTuple

State = Literal["running", "queued", "waiting", "parked", "closed"]
Kind = Literal["board", "agent", "issue", "run", "account", "project", "company", "server", "time"]


class Words(NamedTuple):
    state: State
    message: str
    waits_on: Kind | None = None
    name: str = ""
    action: str | None = None


def _board(message: str, action: str, state: State = "waiting") -> Words:
    return Words(state, message, "board", "The board", action)


def _agent(message: str, action: str | None = None, state: State = "waiting") -> Words:
    return Words(state, message, "agent", "{agent}", action)


WORDS = {
    "closed": Words("closed", "It is {status}."),
    "backlog": _board("It is parked in the backlog.", "Assign it and move it to todo.", "parked"),
    "running": Words("running", "{agent} is running.", "run", "{agent}'s run"),
    "stopping": Words("running", "{agent}'s run has ended, and its program is being stopped.", "run", "{agent}'s run"),
    # A run is queued. These are admission's reasons.
    "starting": _agent("{agent}'s run is about to start.", state="queued"),
    "awaits_pickup": _agent(
        "It waits for {agent}, which runs elsewhere, to pick it up. {heard}",
        "See that the agent is running and has a key, or give the task to another.",
    ),
    "awaits_worker": _agent(
        "It waits for a worker of {agent}'s pool to have room. One that has had this task before is waited for.",
        "See `headcount worker list`. Start a worker for the pool, or take the agent out of it.",
        "queued",
    ),
    "awaits_server": _agent(
        "It waits for the server that has the project's files.",
        "If that server is down, start it. If it is gone for good, point the project's workspace elsewhere.",
        "queued",
    ),
    "earlier_run": Words("queued", "Another run has to end before {agent} starts.", "run", "An earlier run"),
    "issue_held": Words("queued", "The run that held it has to end before {agent} starts.", "run", "An earlier run"),
    "agent_at_limit": _agent("{agent} has as many runs as it may at once.", "Raise its limit on runs.", "queued"),
    "company_at_limit": Words(
        "queued",
        "The company has as many runs as it may at once.",
        "company",
        "The company",
        "Raise its limit on runs.",
    ),
    "host_at_limit": Words(
        "queued",
        "This server has as many runs as it may at once.",
        "server",
        "This server",
        "Start it with a higher --max-runs or --max-coding-runs.",
    ),
    "folder_in_use": Words(
        "queued",
        "Another run is using the folder that {agent} needs.",
        "run",
        "Another run",
        "Give the project a repository, where each task has its own worktree.",
    ),
    "awaits_merge": Words(
        "queued",
        "The work of {others} has not been merged yet.",
        "issue",
        "{others}",
        "If the inbox asks about a merge, approve or decline it.",
    ),
    "rate_limit": Words(
        "waiting",
        "{agent}'s account has met its rate or quota limit.",
        "account",
        "{agent}'s account",
        "Wait, or lift the hold if you have raised the limit.",
    ),
    "probing": Words("queued", "One run is finding out whether the limit is over.", "account", "{agent}'s account"),
    "set_aside": Words(
        "waiting",
        "Headcount failed to start {agent}'s run, and will try again.",
        "server",
        "This server",
        "See its log.",
    ),
    "agent_resting": _agent("{agent}'s runs all fail, so it rests and then tries one.", "Wake it now.", "queued"),
    "agent_failing": _agent("{agent}'s runs are held, because they fail. {need}", "Fix the cause, then retry."),
    "no_progress": _board("It is held, because its runs are making no progress.", "Continue it, stop it, or comment."),
    "chain_spent": _board(
        "The chain of work that it is part of has used all its runs.", "Continue the chain, or stop it."
    ),
    "budget_spent": _board("The {budget} {spent}.", "Raise the budget, or allow more for once."),
    "run_cap": _board("{agent}'s last run reached the {budget}.", "Raise the cap, or allow one more run."),
    "budget_held": Words(
        "queued",
        "What is left of the {budget} is set aside for running runs.",
        "run",
        "Other runs",
        "Raise the budget.",
    ),
    "strategy": _board("It is part of a strategy that the board has not approved yet.", "Decide on the strategy."),
    "approval": _board("{agent} has asked for approval: {need}", "Approve it, or reject it."),
    "tool_call": Words("waiting", "{agent} waits for the result of a tool call.", "server", "This server"),
    "project_paused": Words(
        "waiting", "The project {project} is paused.", "project", "{project}", "Resume the project."
    ),
    "instance_paused": _board("All of Headcount is paused.", "Resume it."),
    # The agent cannot work.
    "set_up": _agent("{agent} was imported, and has not been set up.", "Set the company up."),
    "paused": _agent("{agent} is paused.", "Resume it, or give the task to another agent."),
    "budget": _board("The {budget} {spent}.", "Raise the budget, or allow more for once."),
    "company_paused": Words("waiting", "The company is paused.", "company", "The company", "Resume the company."),
    "company_archived": Words("waiting", "The company is archived.", "company", "The company", "Make it active again."),
    "pending_approval": _board("{agent} has not been approved yet.", "Approve the hire."),
    "terminated": _agent("{agent} was terminated, so its wake is being dropped."),
    # No run is queued yet.
    "retry": Words(
        "queued",
        "{agent}'s run failed, and attempt {attempt} is coming.",
        "time",
        "The delay between attempts",
        "Wake it now.",
    ),
    "next_move": Words(
        "queued", "{agent} is about to be woken to carry on.", "time", "The delay between runs", "Wake it now."
    ),
    "timer": _agent("It waits for {agent}'s timer.", "Shorten the interval, or let events wake it.", "queued"),
    "takes_no_wakes": _agent(
        "Nothing wakes {agent}: it takes no events and has no timer.", "Turn one on, or reassign."
    ),
    "checks": Words(
        "running", "Its checks are being run, or will be once no run is at work on it.", "server", "Checks"
    ),
    # It waits on others.
    "blockers": Words(
        "waiting", "It is blocked by {others}.", "issue", "{others}", "Finish them, or remove them as blockers."
    ),
    "subtasks": Words("waiting", "It waits for its subtasks: {others}.", "issue", "{others}"),
    "chain_spent_below": _board(
        "It waits for its subtasks: {others}. {held} is held, because the chain of work that began with {origin} has "
        "used all its runs ({runs}).",
        "Continue the chain, or stop it.",
    ),
    "dead_blocker": Words(
        "waiting",
        "It is blocked by {others}, which nobody is going to finish.",
        "issue",
        "{others}",
        "Start the blocker, or remove it.",
    ),
    "escalated": Words(
        "waiting", "{asked} is being asked for help. {need}", "agent", "{asked}", "Answer in its place."
    ),
    # It waits on a person.
    "question": _board("{agent} asks: {need}", "Answer the question."),
    "escalated_blocked": _board("{agent} is blocked. {need}", "Do what it needs, then unblock it."),
    "escalated_help": _board("{agent} asks for help. {need}", "Answer in a comment."),
    "escalated_failed": _board("{agent} is out of attempts. {need}", "Fix the cause and retry, or reassign it."),
    "escalated_setup": _board("It cannot run as it is set up. {need}", "Fix the cause, then retry."),
    "blocked": _board("It is blocked. {need}", "Do what it needs, then unblock it."),
    "review": _board("It is ready for your review.", "Accept it, or send it back with a comment."),
    "verdict": Words(
        "waiting", "It waits for {stage} by {asked}.", "board", "{who}", "Approve it, or request changes."
    ),
    "assigned": _board("It is assigned to a person.", "Do it, or give it to an agent."),
    "unassigned": _board("Nobody has it.", "Assign it, or move it to the backlog."),
    "merge_pending": Words("waiting", "It is done, and is being merged into {into}.", "server", "This server"),
    "merge_awaiting_approval": _board(
        "It is done, and ready to be merged into {into}.", "Approve the merge, or decline it."
    ),
    "merge_failed": _board(
        "It is done, but could not be delivered. {need}", "Fix the cause and try again, or decline."
    ),
}
