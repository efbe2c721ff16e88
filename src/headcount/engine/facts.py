"""What a template may name, and what a webhook is sent as `context`. The names are Paperclip's."""

from typing import Any

import msgspec

from headcount.engine.wake_payload import News

_OF_AGENT = ("id", "name", "role", "title", "capabilities")


def facts(news: News, payload: dict[str, Any], prompt: str) -> dict[str, Any]:
    run, issue = news.run, news.context.issue if news.context else None
    context: dict[str, Any] = {**run.context_snapshot, "paperclipWake": payload, "paperclipTaskMarkdown": prompt}
    if issue:
        about = {"id": issue.id, "identifier": issue.identifier, "title": issue.title}
        context["paperclipIssue"] = about | ({} if news.is_thin else {"description": issue.description})
        context["paperclipHarnessCheckedOut"] = run.mode == "work"
    named = {
        "agentId": run.agent_id,
        "companyId": run.company_id,
        "runId": run.id,
        "agent": {name: getattr(news.agent, name) for name in _OF_AGENT} | {"companyId": run.company_id},
        "company": {"id": run.company_id},
        "run": {"id": run.id, "source": run.invocation_source, "mode": run.mode},
        "context": context,
    }
    plain: dict[str, Any] = msgspec.to_builtins(named)
    return plain
