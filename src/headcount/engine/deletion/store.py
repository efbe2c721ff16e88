from headcount.base.catalogue import TABLES
from headcount.base.database import Reader, Tx
from headcount.domain.agents.store import ACCOUNT

_LEFTOVERS = """
    INSERT INTO leftovers (host_id, storage_url, path, worktree_id, repository)
    SELECT NULL::uuid, storage_url, object_key, NULL::uuid, NULL FROM discarded_blobs
        WHERE company_id = $1 AND storage_url IS NOT NULL
    -- The log of a run whose host is unknown came with a restore, to any of the homes.
    UNION ALL SELECT h.id, NULL, 'runs/' || r.id, NULL, NULL FROM runs r, hosts h
        WHERE r.company_id = $1 AND (r.host_id = h.id OR r.host_id NOT IN (SELECT id FROM hosts))
    UNION ALL SELECT h.id, NULL, folder.* FROM hosts h, (
        SELECT 'worktrees/' || i.identifier || '-' || left(e.id::text, 8),
            CASE WHEN w.repository_path IS NOT NULL THEN e.id END, w.repository_path
        FROM execution_workspaces e JOIN issues i ON i.id = e.issue_id JOIN workspaces w ON w.id = e.workspace_id
        WHERE e.company_id = $1
        UNION ALL SELECT path, NULL, NULL FROM (
            SELECT 'files/' || $1::uuid
            UNION ALL SELECT 'agents/' || id FROM agents WHERE company_id = $1
            -- Agents that were deleted earlier may have had a folder too.
            UNION ALL SELECT 'agents/' || entity_id FROM activity WHERE company_id = $1 AND action = 'agent.deleted'
            UNION ALL SELECT 'plugins/' || id FROM plugins WHERE company_id = $1
            UNION ALL SELECT 'services/' || id FROM execution_workspaces WHERE company_id = $1
            UNION ALL SELECT 'checks/' || id FROM issues WHERE company_id = $1 AND execution_state IS NOT NULL
            UNION ALL SELECT 'repositories/' || id || '.git' FROM workspaces WHERE company_id = $1
            UNION ALL SELECT 'demo/' || issue_prefix FROM companies WHERE id = $1
        ) plain (path)
    ) folder"""


async def has_processes(db: Reader) -> bool:
    """Runs and dev servers outlive a server, and only their rows say that they are to be stopped."""
    sql = """SELECT EXISTS (SELECT FROM runs WHERE live AND company_id = $1) OR EXISTS (
        SELECT FROM execution_workspaces
        WHERE service_status IN ('starting', 'running', 'stopping') AND company_id = $1)"""
    return bool(await db.value(sql, db.company_id))


async def has_helpers(db: Reader) -> bool:
    sql = """SELECT EXISTS (SELECT FROM plugins WHERE company_id = $1 AND host_id IS NOT NULL)
        OR EXISTS (SELECT FROM tool_calls WHERE company_id = $1 AND finished_at IS NULL AND status = 'running')"""
    return bool(await db.value(sql, db.company_id))


async def list_leftovers(tx: Tx) -> None:
    """Only paths in a home, made from ids and identifiers. No folder that a person named is among them."""
    # A trigger moves what they name to `discarded_blobs`.
    await tx.execute("DELETE FROM attachments WHERE company_id = $1", tx.company_id)
    await tx.execute(_LEFTOVERS, tx.company_id)


async def delete_rows(tx: Tx) -> None:
    """From every table that has a `company_id`. In one statement, since they refer to each other in circles."""
    # A hold is the instance's, but one that only this company's agents are under quotes an error of theirs.
    holds = f"""DELETE FROM account_holds h
        WHERE (SELECT bool_and(company_id = $1) FROM agents a WHERE {ACCOUNT} = h.account)"""
    await tx.execute(holds, tx.company_id)
    tables = await tx.column(f"SELECT name FROM ({TABLES}) t WHERE 'company_id' = ANY(columns)")
    steps = ", ".join(f"step{n} AS (DELETE FROM {table} WHERE company_id = $1)" for n, table in enumerate(tables))
    # The triggers that keep history append-only let this company's go, and check that the company went with it.
    await tx.execute("SELECT set_config('headcount.deleting_company', $1, true)", str(tx.company_id))
    await tx.execute(f"WITH {steps} DELETE FROM companies WHERE id = $1", tx.company_id)
