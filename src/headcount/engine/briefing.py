"""What a run is told when it starts, as Markdown for a model. It says what the wake payload says."""

from typing import Any

import msgspec

from headcount.base.money import format_dollars
from headcount.base.names import shorten
from headcount.domain.issues.model import Comment, HeartbeatContext, IssueRef
from headcount.domain.runs.model import Run
from headcount.domain.runs.reasons import Reason
from headcount.engine.review_briefing import about_gates
from headcount.engine.wake_payload import MAX_RELATED, News, clipped

MAX_DELIVERABLES = 15
MAX_DESCRIPTION_CHARS = 12_000

WHY = {
    Reason.ASSIGNED: "The issue was assigned to you.",
    Reason.CHECKED_OUT: "The board checked the issue out for you.",
    Reason.STATUS_CHANGED: "The issue was moved back into your queue.",
    Reason.REOPENED: "The issue was reopened.",
    Reason.CONTINUATION: "The issue is still open. Carry on, and then finish it, hand it in or say what blocks it.",
    Reason.BLOCKERS_RESOLVED: "Nothing blocks the issue any more.",
    Reason.CHILDREN_COMPLETED: "All of the issue's subtasks are finished.",
    Reason.COMMENTED: "The issue has a new comment.",
    Reason.MENTIONED: "You were mentioned in a comment.",
    Reason.REVIEW_REQUESTED: "The work is ready for your review. Close it, or send it back with a comment.",
    Reason.RELEASED: "An issue that you created was given back and has no assignee. Decide who takes it.",
    Reason.BLOCKER_CANCELLED: "One of the issue's blockers was cancelled. Remove or replace it, or cancel the issue.",
    Reason.MERGE_CONFLICT: "The issue was accepted, but its branch cannot be merged. The comment says what to do.",
    Reason.ESCALATED: "Someone below you cannot go on with this issue.",
    Reason.APPROVAL_APPROVED: "The board approved your request, and it has been carried out.",
    Reason.APPROVAL_REJECTED: "The board rejected your request. Do not ask for the same again.",
    Reason.APPROVAL_REVISION_REQUESTED: "The board wants your request changed. Resubmit it, or cancel it.",
    Reason.APPROVAL_CANCELLED: "Your request to the board was cancelled.",
    Reason.APPROVAL_EXPIRED: "Your request to the board expired with no decision.",
    Reason.APPROVAL_COMMENTED: "A person commented on your request. Answer in a comment on that approval.",
    Reason.QUESTION_SETTLED: "A question that you put to a person has been answered, or has ended.",
    Reason.TOOL_CALL_ENDED: "A tool call that was pending has ended. This is how, so do not call again to find out.",
    Reason.REMINDER: "Your last run ended without saying where the issue stands.",
    Reason.TIMER: "Your timer went off.",
    Reason.ON_DEMAND: "You were woken on request.",
}


_TROUBLE = {
    "blocked": "{agentName} is blocked",
    "help": "{agentName} asks for help",
    "failed": "{agentName}'s runs keep failing",
    "setup": "{agentName} cannot run",
}
_HOW_TO_ANSWER = (
    "If you can help, do: answer in a comment, unblock the issue, split it, or give it to someone else. "
    "Your last words count as an answer too. "
    "If you cannot help, pass it up: call the `escalate` tool, "
    'or `POST /api/issues/{id}/escalate` with {"message": "why not"}.'
)
_STATUS_ONLY = (
    "This run is only for reporting. Comment, and set the status that is true. Do no work on the issue, change no file "
    "and write no document: all that is refused or undone, and a later run carries on."
)


def prompt(news: News, payload: dict[str, Any]) -> str:
    agent, run, context = news.agent, news.run, news.context
    manager = agent.manager_name or "the board"
    parts = [f"You are {agent.name} ({agent.title or agent.role}), and you report to {manager}."]
    if agent.capabilities:
        parts.append(_quoted(clipped(agent.capabilities)))
    parts += ["## Why you are awake", *_why(news, payload)]
    if context is None:
        parts.append("No issue was named. Look at your inbox.")
    else:
        parts += [f"## {context.issue.identifier}: {context.issue.title}", _standing(run)]
        parts += [_where_to_read(payload)] if news.is_thin else _issue(context)
        parts += about_gates(context.issue, is_reviewer=context.issue.reviewer_agent_id == agent.id)
    for heading, key in (("Earlier comments that you have not seen", "unreadComments"), ("New comments", "comments")):
        if payload.get(key):
            parts += [f"## {heading}", *map(_comment, payload[key])]
    return "\n\n".join([*parts, *([] if news.is_thin else _about_you(news, payload))]) + "\n"


def handover(last_words: list[str], comments: list[Comment], max_chars: int) -> str:
    parts = [
        "## Hand-over",
        "You worked on this before, in a conversation that is no longer here. Check what is done before you go on.",
    ]
    if last_words:
        parts += ["Your latest runs ended by saying:", *map(_quoted, last_words)]
    posted = {words.strip() for words in last_words}
    for comment in (each for each in comments if each.body[:max_chars].strip() not in posted):
        parts.append(f"Earlier, {comment.author_name} wrote:\n{_quoted(clipped(comment.body, max_chars))}")
    return "\n\n".join(parts) + "\n"


def _standing(run: Run) -> str:
    if run.status_only:
        return _STATUS_ONLY
    if run.mode == "work":
        return "This is a work run: the issue is checked out for you."
    return "This is a consult: you do not hold the issue. Answer or review, and do not take the work over."


def _where_to_read(payload: dict[str, Any]) -> str:
    new = f" {len(payload['commentIds'])} of them are new." if payload["commentIds"] else ""
    return f"Read it at {payload['links']['context']}, and its comments at {payload['links']['comments']}.{new}"


def _about_you(news: News, payload: dict[str, Any]) -> list[str]:
    agent = news.agent
    others = [each for each in payload["assignments"] if each["id"] != news.run.issue_id]
    lines = [f"Your other issues, which get their own runs: {_listed(others)}."] if others and news.context else []
    if others and not news.context:
        lines.append(f"Your issues: {_listed(others)}.")
    if agent.budget_monthly_micros:
        spent, budget = format_dollars(agent.spent_monthly_micros), format_dollars(agent.budget_monthly_micros)
        lines.append(f"You have spent {spent} of your {budget} for this month.")
    return ["## You", *lines] if lines else []


def _comment(comment: dict[str, Any]) -> str:
    where = ""
    if anchor := comment["anchor"]:
        before = " as it was before your change" if anchor["side"] == "old" else ""
        says = f", which reads {_as_string(anchor['text'])}" if anchor["text"] else ""
        where = f" about line {anchor['line']} of {_as_string(anchor['path'])}{before}{says}"
    return f"{comment['authorName']} wrote{where}:\n{_quoted(comment['body'])}"


def _as_string(text: str) -> str:
    return msgspec.json.encode(text).decode()


def _why(news: News, payload: dict[str, Any]) -> list[str]:
    lines = []
    for wake in payload["wakes"]:
        lines.append(WHY[Reason(wake["reason"])])
        if wake["statedReason"]:
            lines.append(_quoted(wake["statedReason"]))
        if wake["reason"] == Reason.QUESTION_SETTLED:
            lines.append(_quoted("You asked: {question}\n{answer}".format_map(wake["payload"])))
        elif wake["payload"]:
            lines.append(_quoted(msgspec.json.encode(wake["payload"]).decode()))
    for facts in payload["escalations"]:
        holds_up = (
            f" It holds up {facts['issueCount']} issues: {', '.join(facts['issues'])}."
            if facts["issueCount"] > 1
            else ""
        )
        lines += [f"{_TROUBLE[facts['kind']].format_map(facts)}.{holds_up}", _quoted(facts["detail"]), _HOW_TO_ANSWER]
    if news.run.retry_of_run_id:
        lines.append("An earlier run for this was cut short, so some of the work may be done already.")
        lines += [_quoted(news.last_error)] if news.last_error else []
    if payload["omittedWakes"]:
        lines.append(f"{payload['omittedWakes']} earlier messages are not shown here. Read the issue's comments.")
    return list(dict.fromkeys(lines))


def _issue(context: HeartbeatContext) -> list[str]:
    issue = context.issue
    goals = [goal.title for goal in (context.goal, *context.goal_ancestors) if goal]
    facts = {
        "Id": str(issue.id),
        "Status": f"{issue.status}, priority {issue.priority}",
        "Mission": shorten(" ".join((context.mission or "").split()), 1000),
        "Goals, nearest first": "; ".join(shorten(title, 200) for title in goals[:MAX_RELATED]),
        "Project": context.project["name"] if context.project else "",
        "Part of": _listed(context.ancestors),
        "Subtasks": _listed(context.children),
        "Blocked by": _listed(issue.open_blockers),
        "Labels": ", ".join(shorten(label["name"], 100) for label in issue.labels[:MAX_RELATED]),
    }
    return [
        "\n".join(f"- {name}: {value}" for name, value in facts.items() if value),
        *([_quoted(clipped(issue.description, MAX_DESCRIPTION_CHARS))] if issue.description else []),
        *_deliverables(context),
    ]


def _deliverables(context: HeartbeatContext) -> list[str]:
    """Names and where to read them, never the content. Of many, the newest."""
    path = f"/api/issues/{context.issue.identifier}"
    kinds = {
        f"Documents (GET {path}/documents/KEY)": [
            f"{each.key}: {_named(each.title or each.key)}, revision {each.latest_revision_number}"
            for each in context.document_summaries
        ],
        "Attachments (GET the path)": [
            f"{_named(each.original_filename)}, {each.byte_size} bytes: {each.content_path}"
            for each in context.attachments
        ],
        "Work products": [
            f"{each.type} {_named(each.title)}, {each.status}" + (f": {shorten(each.url, 300)}" if each.url else "")
            for each in context.work_products
        ],
    }
    return [
        f"{heading}{f', the last {MAX_DELIVERABLES} of {len(lines)}' if len(lines) > MAX_DELIVERABLES else ''}:\n"
        + "\n".join(f"- {line}" for line in lines[-MAX_DELIVERABLES:])
        for heading, lines in kinds.items()
        if lines
    ]


def _named(name: str) -> str:
    """On one line and in quotes, whatever a file is called."""
    return _as_string(shorten(" ".join(name.split()), 100))


def _listed(issues: list[IssueRef]) -> str:
    shown = [f"{each['identifier']} {shorten(each['title'], 200)} ({each['status']})" for each in issues[:MAX_RELATED]]
    return "; ".join(shown) + ("; and more" if len(issues) > MAX_RELATED else "")


def _quoted(text: str) -> str:
    """Other people's text cannot pass for a heading or an instruction of ours."""
    return "\n".join(f"> {line}" for line in text.splitlines())
