"""What a run is told when it starts, as JSON. It stays under a cap, however much has happened."""

from dataclasses import dataclass, field
from typing import Any

import msgspec
from asyncpg import Record

from headcount.base.database import Reader
from headcount.base.names import shorten
from headcount.domain.agents.runtime_config import cheap_profile
from headcount.domain.issues import comment_store, escalation_store, list_store
from headcount.domain.issues.context import heartbeat_context
from headcount.domain.issues.escalation_store import Escalation
from headcount.domain.issues.model import Comment, HeartbeatContext
from headcount.domain.runs import store as runs
from headcount.domain.runs import wake_store
from headcount.domain.runs.model import Run
from headcount.domain.runs.reasons import Reason
from headcount.domain.runs.wake_store import Delivery
from headcount.engine.review_briefing import open_stage
from headcount.engine.runner_store import Runner

MAX_WAKES = 20
MAX_COMMENT_CHARS = 4000
MAX_RELATED = 20
# Half of what Linux allows one environment variable.
MAX_PAYLOAD_BYTES = 64_000

STATUS_ONLY = {"allowDeliverableWork": False, "allowDocumentUpdates": False, "resumeRequiresNormalModel": True}

# When it does not all fit, these lose their last entries, in this order. Wakes lose their oldest after that.
_LEAST_NEEDED = ("assignments", "unreadComments", "goalAncestry")
_LAST_TO_GO = ("childIssueSummaries", "escalations", "unresolvedBlockerIssueIds")

Json = dict[str, Any]


@dataclass
class News:
    """All that there is to tell."""

    run: Run
    agent: Runner
    context: HeartbeatContext | None
    # Newest first.
    wakes: list[Delivery]
    assignments: list[Record] = field(default_factory=list)
    # Newest first.
    unread: list[Comment] = field(default_factory=list)
    escalations: list[Escalation] = field(default_factory=list)
    # Why the attempt before this one failed.
    last_error: str | None = None

    @property
    def is_thin(self) -> bool:
        return self.agent.runtime_config.get("contextMode") == "thin"


async def gather(db: Reader, run: Run, agent: Runner) -> News:
    # One character more than is shown, so that a longer comment can be marked as cut.
    wakes = await wake_store.deliveries(db, run.id, MAX_WAKES, MAX_COMMENT_CHARS + 1)
    context = await heartbeat_context(db, run.issue_id, None) if run.issue_id else None
    news = News(run, agent, context, wakes)
    if run.issue_id and (wakes[0].total > MAX_WAKES or any(wake.reason == Reason.ESCALATED for wake in wakes)):
        news.escalations = await escalation_store.asked_of(db, run.agent_id, run.issue_id)
    if run.retry_of_run_id:
        news.last_error = (await runs.get(db, run.retry_of_run_id)).error
    if not news.is_thin:
        news.assignments = await list_store.top_of_inbox(db, run.agent_id, MAX_RELATED)
        if run.issue_id and context and context.comment_cursor.total_comments:
            news.unread = await comment_store.unread_by(db, run.agent_id, run.issue_id, MAX_RELATED)
    return news


def wake_payload(news: News) -> Json:
    payload = _pointers(news) | ({} if news.is_thin else _substance(news))
    shown = list(news.wakes)
    while True:
        payload |= _messages(shown[::-1], with_text=not news.is_thin)
        payload["omittedWakes"] = news.wakes[0].total - len(shown)
        if len(msgspec.json.encode(payload)) <= MAX_PAYLOAD_BYTES:
            break
        lists = (*(payload.get(name) for name in _LEAST_NEEDED), shown, *(payload.get(name) for name in _LAST_TO_GO))
        next(each for each in lists if each).pop()
    payload.get("unreadComments", []).reverse()
    return payload


def _pointers(news: News) -> Json:
    run, issue = news.run, news.context.issue if news.context else None
    payload = {
        "reason": run.context_snapshot.get("wakeReason"),
        "mode": run.mode,
        "contextMode": "thin" if news.is_thin else "fat",
        "attempt": run.attempt,
        "issue": issue and {name: getattr(issue, name) for name in ("id", "identifier", "title", "status", "priority")},
        "latestCommentId": run.context_snapshot.get("wakeCommentId"),
        "executionStage": open_stage(issue) if issue else None,
        "unresolvedBlockerIssueIds": [blocker["id"] for blocker in issue.open_blockers] if issue else [],
        "childIssueSummaries": [],
        "escalations": [_facts(escalation) for escalation in news.escalations],
        "links": {
            "me": "/api/agents/me",
            "inbox": "/api/agents/me/inbox-lite",
            "context": issue and f"/api/issues/{issue.id}/heartbeat-context",
            "comments": issue and f"/api/issues/{issue.id}/comments",
        },
    }
    if run.status_only:
        profile = cheap_profile(news.agent.runtime_config)
        model = profile and (profile.get("model") or profile["adapterConfig"].get("model"))
        payload |= STATUS_ONLY | {"modelProfile": profile and "cheap", "model": model}
    return payload


def _facts(escalation: Escalation) -> Json:
    return {
        "id": escalation.id,
        "kind": escalation.kind,
        "agentId": escalation.agent_id,
        "agentName": escalation.agent_name,
        "detail": escalation.detail,
        "runId": escalation.run_id,
        "issueCount": escalation.issue_count,
        "issues": [issue["identifier"] for issue in escalation.issues],
        "withBoard": escalation.with_board,
    }


def _substance(news: News) -> Json:
    context, agent = news.context, news.agent
    goals = [goal for goal in (context.goal, *context.goal_ancestors) if goal] if context else []
    children = context.children if context else []
    told = {wake.comment_id for wake in news.wakes}
    return {
        "childIssueSummaries": [{**child, "title": shorten(child["title"], 200)} for child in children[:MAX_RELATED]],
        "goalAncestry": [{"id": goal.id, "title": shorten(goal.title, 200)} for goal in goals[:MAX_RELATED]],
        "assignments": [{**each, "title": shorten(each["title"], 200)} for each in news.assignments],
        "budget": {"budgetMonthlyCents": agent.budget_monthly_cents, "spentMonthlyCents": agent.spent_monthly_cents},
        "unreadComments": [
            _comment(each.id, each.author_name, each.body, each.anchor) for each in news.unread if each.id not in told
        ],
    }


def _comment(comment_id: object, author: str | None, body: str, anchor: object) -> Json:
    return {"id": comment_id, "authorName": author or "Headcount", "body": clipped(body), "anchor": anchor}


def _messages(wakes: list[Delivery], *, with_text: bool) -> Json:
    comments = {
        wake.comment_id: _comment(wake.comment_id, wake.comment_author, wake.comment_body, wake.comment_anchor)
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
        "comments": list(comments.values()) if with_text else [],
        "commentIds": list(comments),
    }


def clipped(text: str, limit: int = MAX_COMMENT_CHARS) -> str:
    return text if len(text) <= limit else text[:limit] + "\n[Cut short. The API has all of it.]"
