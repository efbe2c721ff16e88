"""Execution workspaces: each issue's branch, and each shared folder."""

from collections.abc import Mapping
from datetime import datetime
from uuid import UUID

from asyncpg import Record

from headcount.base.database import Reader, Tx
from headcount.base.errors import NotFound
from headcount.base.sql import Conditions
from headcount.domain.workspaces.host_store import is_here
from headcount.domain.workspaces.model import Branch, ExecutionWorkspace, ExecutionWorkspaceFilter

_JOINS = """
    JOIN workspaces w ON w.id = e.workspace_id LEFT JOIN issues i ON i.id = e.issue_id
    LEFT JOIN issues parent ON parent.id = i.parent_id AND parent.project_id = w.project_id"""

_COLUMNS = """
    e.id, e.company_id, w.project_id, w.id AS project_workspace_id, e.issue_id, i.identifier AS issue_identifier,
    i.title AS issue_title, e.branch_name, e.cwd, e.port, e.delivery, e.delivery_detail, e.head_commit,
    e.pull_request_url, e.clean_up_problem, e.created_at, e.updated_at,
    CASE WHEN parent.id IS NULL THEN w.repo_ref ELSE
        (SELECT branch_name FROM execution_workspaces
            WHERE issue_id = parent.id AND workspace_id = w.id AND NOT retired)
    END AS merges_into,
    CASE WHEN parent.id IS NOT NULL THEN 'parent' WHEN i.id IS NOT NULL THEN w.finish END AS finish,
    CASE WHEN w.dev_command IS NULL AND e.service_status IN ('stopped', 'failed') THEN '[]' ELSE json_build_array(
        json_build_object('id', e.id, 'serviceName', 'dev', 'command', w.dev_command, 'status', e.service_status,
            'port', e.port, 'error', e.service_error,
            'url', CASE WHEN e.service_status = 'running' THEN 'http://localhost:' || e.port END,
            'healthStatus', CASE e.service_status WHEN 'running' THEN 'healthy' WHEN 'failed' THEN 'unhealthy'
                ELSE 'unknown' END))
    END AS runtime_services"""

_SELECT = f"SELECT {_COLUMNS} FROM execution_workspaces e {_JOINS} WHERE e.company_id = $1"

_SELECT_BRANCH = f"""
    SELECT e.id, e.workspace_id, e.issue_id, i.identifier, i.title, i.status, i.status_version,
        EXISTS (SELECT FROM issue_blockers WHERE issue_id = i.id) AS has_blockers,
        i.assignee_user_id IS NULL AND (i.reviewer_agent_id IS NOT NULL
            OR i.status IN ('todo', 'in_progress') AND i.assignee_agent_id IS NOT NULL
            OR e.delivery IS NOT DISTINCT FROM 'pending' AND e.approved_commit IS NULL)
            OR coalesce(i.execution_state->>'status' IN ('checking', 'pending'), false) AS with_agents,
        e.service_status IN ('starting', 'running', 'stopping') OR e.service_since IS NOT NULL AND NOT EXISTS (
            SELECT FROM snapshots
            WHERE execution_workspace_id = e.id AND files_commit IS NOT NULL AND updated_at > e.service_since
        ) AS has_served,
        parent.id AS parent_issue_id, e.branch_name AS name, e.cwd, e.port, e.kept_head, e.kept_files, e.start_commit,
        e.outdated, e.delivery, e.base_commit, e.head_commit, e.approved_commit, e.conflicted_commit,
        e.conflicted_files, e.pushed_commit, e.pull_request_url
    FROM execution_workspaces e {_JOINS} WHERE e.company_id = $1 AND e.issue_id IS NOT NULL"""

# The execution workspace that issue `i` has in its present project.
ID_FOR_ISSUE = """(
    SELECT coalesce(
        (SELECT id FROM execution_workspaces WHERE issue_id = i.id AND workspace_id = w.id AND NOT retired),
        (SELECT id FROM execution_workspaces WHERE issue_id IS NULL AND workspace_id = w.id AND NOT retired))
    FROM workspaces w WHERE w.project_id = i.project_id AND w.retired_at IS NULL)"""

_ASKED_BY_A_PERSON = """EXISTS (
    SELECT FROM wakes asked LEFT JOIN comments said ON said.id = asked.comment_id
    WHERE asked.run_id = r.id
        AND (said.author_user_id IS NOT NULL OR asked.reason = 'on_demand' AND asked.caused_by_run_id IS NULL))"""

# Run `r` would not yet find, on issue `i`, the work of a subtask or a blocker that is done. One in conflict is open
# again. When a subtask's merge has failed, a person can send the parent's agent in to clear the way.
AWAITS_DELIVERY = f"""EXISTS (
    SELECT FROM undelivered u WHERE u.company_id = i.company_id AND u.delivery <> 'conflict' AND CASE
        WHEN u.parent_issue_id = i.id
            THEN NOT (u.delivery = 'failed' AND r.issue_id IS NOT DISTINCT FROM i.id AND {_ASKED_BY_A_PERSON})
        ELSE EXISTS (SELECT FROM issue_blockers WHERE issue_id = i.id AND blocker_id = u.issue_id) END)"""


async def get(db: Reader, execution_workspace_id: UUID) -> ExecutionWorkspace:
    if found := await db.load(ExecutionWorkspace, f"{_SELECT} AND e.id = $2", db.company_id, execution_workspace_id):
        return found
    raise NotFound(f"There is no execution workspace {execution_workspace_id}.")


async def of_issue(db: Reader, issue_id: UUID) -> ExecutionWorkspace | None:
    sql = f"{_SELECT} AND e.id = (SELECT {ID_FOR_ISSUE} FROM issues i WHERE i.id = $2)"
    return await db.load(ExecutionWorkspace, sql, db.company_id, issue_id)


async def awaited_by(db: Reader, issue_id: UUID) -> Record:
    """The id and identifier of an issue whose delivery this one waits for."""
    sql = """
        SELECT i.id, i.identifier FROM undelivered u JOIN issues i ON i.id = u.issue_id
        WHERE u.delivery <> 'conflict'
            AND (u.parent_issue_id = $1 OR i.id IN (SELECT blocker_id FROM issue_blockers WHERE issue_id = $1))
        ORDER BY u.delivery = 'pending', i.issue_number LIMIT 1"""
    (row,) = await db.rows(sql, issue_id)
    return row


async def shared_folder(db: Reader, workspace_id: UUID) -> ExecutionWorkspace | None:
    sql = f"{_SELECT} AND e.issue_id IS NULL AND e.workspace_id = $2 AND NOT e.retired"
    return await db.load(ExecutionWorkspace, sql, db.company_id, workspace_id)


async def search(db: Reader, wanted: ExecutionWorkspaceFilter) -> list[ExecutionWorkspace]:
    where = Conditions(db.company_id)
    where.given("w.project_id = {0}", wanted.project_id)
    if wanted.has_folder is not None:
        where.add("e.cwd IS NOT NULL" if wanted.has_folder else "e.cwd IS NULL")
    sql = f"{_SELECT} AND {where} ORDER BY e.seq DESC {where.page(wanted)}"
    return await db.load_all(ExecutionWorkspace, sql, *where.args)


async def branch(db: Reader, execution_workspace_id: UUID) -> Branch:
    if found := await db.load(Branch, f"{_SELECT_BRANCH} AND e.id = $2", db.company_id, execution_workspace_id):
        return found
    raise NotFound(f"There is no branch {execution_workspace_id}.")


async def find_branch(db: Reader, workspace_id: UUID, issue_id: UUID) -> Branch | None:
    sql = f"{_SELECT_BRANCH} AND e.workspace_id = $2 AND e.issue_id = $3 AND NOT e.retired"
    return await db.load(Branch, sql, db.company_id, workspace_id, issue_id)


async def issue_to_branch(db: Reader, issue_id: UUID) -> Record:
    """What a new branch is named for, and the parent whose branch it starts from."""
    sql = """
        SELECT identifier, title,
            (SELECT id FROM issues WHERE id = i.parent_id AND project_id = i.project_id) AS parent_id
        FROM issues i WHERE id = $1"""
    (row,) = await db.rows(sql, issue_id)
    return row


async def issues_at_work_in(db: Reader, workspace_id: UUID, limit: int) -> list[str]:
    sql = """
        SELECT i.identifier FROM execution_workspaces e JOIN issues i ON i.id = e.issue_id
        WHERE e.workspace_id = $1 AND NOT e.retired AND (e.cwd IS NOT NULL AND i.status NOT IN ('done', 'cancelled')
            OR e.id IN (SELECT id FROM undelivered))
        ORDER BY e.seq LIMIT $2"""
    return await db.column(sql, workspace_id, limit)


def _has_live_run(issue_ids: str) -> str:
    return f"EXISTS (SELECT FROM runs WHERE live AND workspace_id = e.workspace_id AND issue_id IN ({issue_ids}))"


async def is_in_use(db: Reader, execution_workspace_id: UUID) -> bool:
    sql = f"SELECT {_has_live_run('e.issue_id')} FROM execution_workspaces e WHERE id = $1"
    return bool(await db.value(sql, execution_workspace_id))


async def with_subtasks(db: Reader, found: ExecutionWorkspace) -> list[Record]:
    """A branch, and then those that were started from it."""
    sql = f"""
        WITH RECURSIVE family AS (
            SELECT id, 0 AS depth FROM issues WHERE id = $1
            UNION ALL SELECT i.id, depth + 1 FROM family JOIN issues i ON i.parent_id = family.id AND i.project_id = $2)
        SELECT e.id, i.identifier, i.status, e.branch_name, e.delivery, e.kept_files <> e.start_commit AS has_work,
            {_has_live_run("e.issue_id")} AS in_use
        FROM family JOIN issues i USING (id) JOIN execution_workspaces e ON e.issue_id = i.id
        WHERE e.workspace_id = $3 AND NOT e.retired ORDER BY depth"""
    return await db.rows(sql, found.issue_id, found.project_id, found.project_workspace_id)


async def kept_tree(db: Reader, execution_workspace_id: UUID) -> str | None:
    tree: str | None = await db.value(
        "SELECT kept_tree FROM execution_workspaces WHERE id = $1", execution_workspace_id
    )
    return tree


async def has_worked_below(db: Reader, agent_id: UUID, issue_id: UUID) -> bool:
    sql = """
        WITH RECURSIVE family (id) AS (
            SELECT $2::uuid UNION ALL SELECT i.id FROM family JOIN issues i ON i.parent_id = family.id)
        SELECT true FROM family JOIN checkouts c ON c.issue_id = family.id JOIN runs r ON r.id = c.run_id
        WHERE r.agent_id = $1 LIMIT 1"""
    return bool(await db.value(sql, agent_id, issue_id))


async def merged_blockers(db: Reader, of: Branch) -> list[Record]:
    sql = """
        SELECT e.branch_name, e.head_commit
        FROM issue_blockers b JOIN execution_workspaces e ON e.issue_id = b.blocker_id
        WHERE b.issue_id = $1 AND e.workspace_id = $2 AND NOT e.retired AND e.delivery = 'merged' ORDER BY e.seq"""
    return await db.rows(sql, of.issue_id, of.workspace_id)


async def failed_into(db: Reader, parent: Branch) -> list[Record]:
    sql = """
        SELECT id, e.branch_name, e.delivery_detail FROM undelivered u JOIN execution_workspaces e USING (id)
        WHERE u.company_id = $1 AND u.parent_issue_id = $2 AND u.workspace_id = $3 AND u.delivery = 'failed'"""
    return await db.rows(sql, db.company_id, parent.issue_id, parent.workspace_id)


async def newest_ids(db: Reader, workspace_id: UUID, limit: int) -> list[UUID]:
    sql = "SELECT id FROM execution_workspaces WHERE company_id = $1 AND workspace_id = $2 ORDER BY seq DESC LIMIT $3"
    return await db.column(sql, db.company_id, workspace_id, limit)


# Whether execution workspace `e` is with host $1 at time $2.
_IS_HERE = f"(SELECT {is_here('$1', '$2')} FROM workspaces w WHERE w.id = e.workspace_id)"


async def due_for_delivery(db: Reader, host_id: UUID, only: UUID | None = None) -> list[Record]:
    """Nobody is in either worktree, and the subtasks' own deliveries are over."""
    sql = f"""
        SELECT e.id, e.company_id FROM undelivered e
        WHERE e.delivery = 'pending' AND ($3::uuid IS NULL OR e.id = $3) AND {_IS_HERE}
            AND NOT {_has_live_run("e.issue_id, e.parent_issue_id")}
            AND NOT EXISTS (
                SELECT FROM undelivered WHERE parent_issue_id = e.issue_id AND workspace_id = e.workspace_id)"""
    return await db.rows(sql, host_id, db.now, only)


async def due_for_clean_up(db: Reader, host_id: UUID, closed_before: datetime, limit: int) -> list[Record]:
    sql = f"""
        SELECT e.id, e.company_id FROM execution_workspaces e JOIN issues i ON i.id = e.issue_id
        WHERE e.cwd IS NOT NULL AND e.updated_at < $3 AND coalesce(i.completed_at, i.cancelled_at) < $3
            AND e.clean_up_problem IS NULL AND e.id NOT IN (SELECT id FROM undelivered)
            AND NOT {_has_live_run("e.issue_id")} AND {_IS_HERE}
        LIMIT $4"""
    return await db.rows(sql, host_id, db.now, closed_before, limit)


async def services_to_tend(db: Reader, host_id: UUID | None = None) -> list[Record]:
    """Of one host, or of all."""
    sql = f"""
        SELECT id, company_id, service_id, service_status FROM execution_workspaces e
        WHERE service_status IN ('starting', 'running', 'stopping') AND ($1::uuid IS NULL OR {_IS_HERE})"""
    return await db.rows(sql, host_id, db.now)


async def service_state(db: Reader, execution_workspace_id: UUID) -> tuple[UUID | None, str]:
    sql = "SELECT service_id, service_status FROM execution_workspaces WHERE id = $1"
    row = await db.row(sql, execution_workspace_id)
    return (row[0], row[1]) if row else (None, "stopped")


async def insert(tx: Tx, values: Mapping[str, object]) -> UUID:
    return await tx.insert("execution_workspaces", {**values, "updated_at": tx.now})


async def update(tx: Tx, execution_workspace_id: UUID, values: Mapping[str, object]) -> None:
    await tx.update("execution_workspaces", execution_workspace_id, values)


async def retire(tx: Tx, execution_workspace_id: UUID) -> bool:
    sql = "UPDATE execution_workspaces SET retired = true WHERE id = $1 AND NOT retired RETURNING true"
    return bool(await tx.value(sql, execution_workspace_id))


async def claim_port(execution_workspace_id: UUID, port: int, tx: Tx) -> int:
    """The port that it now has. Raises UniqueViolationError if another has this one."""
    sql = "UPDATE execution_workspaces SET port = coalesce(port, $2) WHERE id = $1 RETURNING port"
    return int(await tx.value(sql, execution_workspace_id, port))


async def delete_shared_folder(tx: Tx, workspace_id: UUID) -> None:
    await tx.execute("DELETE FROM execution_workspaces WHERE issue_id IS NULL AND workspace_id = $1", workspace_id)
