"""The API's replies cut down to what a model needs, with names in place of ids."""

from collections.abc import Mapping

from headcount.base.http.shapes import JsonObject
from headcount.base.money import format_dollars
from headcount.integrations.mcp.tool import only


def clipped(text: str | None, limit: int) -> str | None:
    return text if text is None or len(text) <= limit else f"{text[:limit]} [cut: {len(text) - limit} more characters]"


def task(issue: JsonObject, names: Mapping[str, str]) -> JsonObject:
    agent_id = issue.get("assigneeAgentId")
    user_id = issue.get("assigneeUserId")
    assignee = names.get(agent_id, agent_id) if agent_id else user_id and names.get(user_id, "board")
    return {"task": issue["identifier"], **only(issue, "title", "status", "priority"), "assignee": assignee}


def branch(workspace: JsonObject) -> JsonObject:
    return {
        "branch": workspace.get("branchName"),
        **only(workspace, "mergesInto", "delivery", "deliveryDetail", "pullRequestUrl"),
    }


def handles(wait: JsonObject, cause: str) -> JsonObject:
    """The ids that settle an item of the inbox, or an answer of `why`. A run's chain matters only if it runs out."""
    chain = wait.get("chainId") if cause.startswith("chain") else None
    return {"escalation": wait.get("escalationId"), "approval": wait.get("approvalId"), "chain": chain}


def comment(said: JsonObject) -> JsonObject:
    author = "board" if said["authorType"] == "user" else said["authorName"] or "Headcount"
    return {"by": author, "at": said["createdAt"][:16] + "Z", "body": said["body"]}


def agent(record: JsonObject, names: Mapping[str, str]) -> JsonObject:
    return {
        **only(record, "name", "role", "title", "status", "pauseReason"),
        "manager": names.get(record["reportsTo"], "board"),
        "does": clipped(record["capabilities"], 300),
    }


def spending(spent_micros: int, budget_micros: int) -> JsonObject:
    return {"spent": format_dollars(spent_micros), "budget": format_dollars(budget_micros) if budget_micros else None}


def monthly_spending(record: JsonObject) -> JsonObject:
    return spending(record["spentMonthlyMicros"], record["budgetMonthlyMicros"])


def run(record: JsonObject) -> JsonObject:
    return {
        "run": record["id"],
        "agent": record["agentName"],
        "task": record["issueIdentifier"],
        **only(record, "status", "startedAt", "finishedAt"),
        "error": clipped(record["error"], 500),
        "cost": format_dollars(record["costMicros"]),
    }
