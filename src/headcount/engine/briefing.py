"""What a run is told when it starts, as JSON for a program and as Markdown for a model. Both stay under a cap."""

from typing import Any

import msgspec

from headcount.base.names import shorten
from headcount.domain.agents.model import AgentDetail
from headcount.domain.issues.model import HeartbeatContext, IssueRef
from headcount.domain.runs.model import Run
from headcount.domain.runs.reasons import Reason
from headcount.domain.runs.wake_store import Delivery

MAX_WAKES = 20
MAX_COMMENT_CHARS = 4000
MAX_RELATED = 20
MAX_DELIVERABLES = 15
MAX_DESCRIPTION_CHARS = 12_000
# Half of what Linux allows one environment variable.
MAX_PAYLOAD_BYTES = 64_000

WHY = {
    Reason.ASSIGNED: "The issue was assigned to you.",
    Reason.CHECKED_OUT: "The board checked the issue out for you.",
    Reason.STATUS_CHANGED: "The issue was moved back into your queue.",
    Reason.REOPENED: "The issue was reopened.",
    Reason.CONTINUATION: "Your last run on the issue was interrupted. Carry on from where it stopped.",
    Reason.BLOCKERS_RESOLVED: "Nothing blocks the issue any more.",
    Reason.CHILDREN_COMPLETED: "All of the issue's subtasks are finished.",
    Reason.COMMENTED: "The issue has a new comment.",
    Reason.MENTIONED: "You were mentioned in a comment.",
    Reason.REVIEW_REQUESTED: "The work is ready for your review. Close it, or send it back with a comment.",
    Reason.RELEASED: "An issue that you created was given back and has no assignee. Decide who takes it.",
    Reason.BLOCKER_CANCELLED: "One of the issue's blockers was cancelled. Remove or replace it, or cancel the issue.",
    Reason.MERGE_CONFLICT: "The issue was accepted, but its branch cannot be merged. The comment says what to do.",
    Reason.ON_DEMAND: "You were woken on request.",
}


def wake_payload(run: Run, context: HeartbeatContext | None, wakes: list[Delivery]) -> dict[str, Any]:
    """`wakes` are newest first. Where they do not all fit, the oldest are left for the agent to read from the API."""
    issue = context.issue if context else None
    fixed = {
        "reason": run.context_snapshot.get("wakeReason"),
        "mode": run.mode,
        "issue": issue and {name: getattr(issue, name) for name in ("id", "identifier", "title", "status", "priority")},
        "latestCommentId": run.context_snapshot.get("wakeCommentId"),
        "childIssueSummaries": [_summary(child) for child in context.children[:MAX_RELATED]] if context else [],
        "unresolvedBlockerIssueIds": [blocker["id"] for blocker in issue.open_blockers] if issue else [],
    }
    for count in range(len(wakes), -1, -1):
        payload = fixed | _messages(wakes[:count][::-1]) | {"omittedWakes": wakes[0].total - count}
        if len(msgspec.json.encode(payload)) <= MAX_PAYLOAD_BYTES:
            break
    return payload


def _summary(issue: IssueRef) -> dict[str, object]:
    return {**issue, "title": shorten(issue["title"], 200)}


def _messages(wakes: list[Delivery]) -> dict[str, Any]:
    comments = {
        wake.comment_id: {
            "id": wake.comment_id,
            "authorName": wake.comment_author,
            "body": _clipped(wake.comment_body),
            "anchor": wake.comment_anchor,
        }
        for wake in wakes
        if wake.comment_body
    }
    return {
        "wakes": [
            {
                "reason": wake.reason,
                "statedReason": wake.stated_reason,
                "commentId": wake.comment_id,
                "payload": wake.payload,
                "createdAt": wake.created_at,
            }
            for wake in wakes
        ],
        "comments": list(comments.values()),
        "commentIds": list(comments),
    }


def _clipped(text: str, limit: int = MAX_COMMENT_CHARS) -> str:
    return text if len(text) <= limit else text[:limit] + "\n[Cut short. The API has all of it.]"


def prompt(agent: AgentDetail, run: Run, context: HeartbeatContext | None, payload: dict[str, Any]) -> str:
    manager = agent.chain_of_command[0]["name"] if agent.chain_of_command else "the board"
    parts = [f"You are {agent.name} ({agent.title or agent.role}), and you report to {manager}."]
    if agent.capabilities:
        parts.append(_quoted(_clipped(agent.capabilities)))
    parts += ["## Why you are awake", *_why(run, payload)]
    parts += _issue(run, context) if context else ["No issue was named. Look at your inbox."]
    if payload["comments"]:
        parts.append("## New comments")
        parts += map(_comment, payload["comments"])
    return "\n\n".join(parts) + "\n"


def _comment(comment: dict[str, Any]) -> str:
    where = ""
    if anchor := comment["anchor"]:
        before = " as it was before your change" if anchor["side"] == "old" else ""
        says = f", which reads {_as_string(anchor['text'])}" if anchor["text"] else ""
        where = f" about line {anchor['line']} of {_as_string(anchor['path'])}{before}{says}"
    return f"{comment['authorName']} wrote{where}:\n{_quoted(comment['body'])}"


def _as_string(text: str) -> str:
    return msgspec.json.encode(text).decode()


def _why(run: Run, payload: dict[str, Any]) -> list[str]:
    lines = []
    for wake in payload["wakes"]:
        lines.append(WHY[Reason(wake["reason"])])
        if wake["statedReason"]:
            lines.append(_quoted(wake["statedReason"]))
        if wake["payload"]:
            lines.append(_quoted(msgspec.json.encode(wake["payload"]).decode()))
    if run.retry_of_run_id:
        lines.append("An earlier run for this was interrupted, so some of the work may be done already.")
    if payload["omittedWakes"]:
        lines.append(f"{payload['omittedWakes']} earlier messages are not shown here. Read the issue's comments.")
    return list(dict.fromkeys(lines))


def _issue(run: Run, context: HeartbeatContext) -> list[str]:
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
        f"## {issue.identifier}: {issue.title}",
        "This is a work run: the issue is checked out for you."
        if run.mode == "work"
        else "This is a consult: you do not hold the issue. Answer or review, and do not take the work over.",
        "\n".join(f"- {name}: {value}" for name, value in facts.items() if value),
        *([_quoted(_clipped(issue.description, MAX_DESCRIPTION_CHARS))] if issue.description else []),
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
