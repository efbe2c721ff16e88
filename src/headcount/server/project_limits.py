"""Keeps an agent that has a list of projects inside them. To it, anything of another project does not exist."""

from collections.abc import Mapping
from uuid import UUID

from headcount.base.database import Reader
from headcount.base.errors import Forbidden, NotFound
from headcount.base.references import is_in_sight

# A company's lists that leave out other projects, or hold nothing of any. Whatever is not named here is closed.
_OPEN_LISTS = frozenset(
    {
        "agents",
        "approvals",
        "goals",
        "issues",
        "labels",
        "model-prices",
        "org",
        "people",
        "projects",
        "routines",
        "search",
        "skills",
    }
)


def _of_issue(table: str, column: str = "issue_id") -> str:
    return f"SELECT i.project_id FROM {table} x JOIN issues i ON i.id = x.{column} WHERE x.id = $1"


def _of_routine(table: str) -> str:
    return f"SELECT r.project_id FROM {table} x JOIN routines r ON r.id = x.routine_id WHERE x.id = $1"


# For each kind of id in a path: its noun, and the project that it belongs to.
_PROJECT_OF = {
    "projectId": ("project", "SELECT $1::uuid"),
    "issueId": ("issue", "SELECT project_id FROM issues WHERE id = $1"),
    "runId": ("run", _of_issue("runs")),
    "attachmentId": ("attachment", _of_issue("attachments")),
    "workProductId": ("work product", _of_issue("work_products")),
    "escalationId": ("escalation", _of_issue("escalations")),
    "approvalId": ("approval", _of_issue("approvals", "origin_issue_id")),
    "toolCallId": ("tool call", _of_issue("tool_calls")),
    "routineId": ("routine", "SELECT project_id FROM routines WHERE id = $1"),
    "triggerId": ("trigger", _of_routine("routine_triggers")),
    "routineRunId": ("routine run", _of_routine("routine_runs")),
    "executionWorkspaceId": (
        "execution workspace",
        "SELECT w.project_id FROM execution_workspaces e JOIN workspaces w ON w.id = e.workspace_id WHERE e.id = $1",
    ),
}


def require_open(method: str, path: str) -> None:
    if method != "GET":
        return
    noun, *below = path.split("/")[1::2]
    if noun == "chains" or (noun == "companies" and below and below[0] not in _OPEN_LISTS):
        raise Forbidden("This covers the whole company, and you are limited to some projects.", code="project_limited")


async def require_in_sight(db: Reader, ids: Mapping[str, UUID], as_written: Mapping[str, str]) -> None:
    for name, row_id in ids.items():
        noun, sql = _PROJECT_OF.get(name, ("", ""))
        if sql and not is_in_sight(db, await db.value(sql, row_id)):
            raise OutOfSight(f"There is no {noun} {as_written[name]}.")


class OutOfSight(NotFound):
    is_audited = True
