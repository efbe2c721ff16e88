from collections.abc import Mapping
from uuid import UUID, uuid4

from headcount.base.database import Reader, Tx
from headcount.base.errors import NotFound
from headcount.base.http.shapes import Page
from headcount.domain.companies.model import Company, CompanyStats, CompanyStatus, prefix_stem, unused_prefix


def monthly_budget(scope_type: str, scope_id: str) -> str:
    """SQL for the amount of `budgetMonthlyCents`, given SQL for a company's or an agent's id."""
    # As a subquery the key is hashed once, and not for each row of a table so small that it is scanned.
    return f"""coalesce((
        SELECT amount FROM budget_policies WHERE scope = (SELECT scope_key('{scope_type}', {scope_id}::uuid::text))
            AND metric = 'billed_cents' AND window_kind = 'calendar_month_utc' AND is_active), 0)"""


def monthly_money(scope_type: str, scope_id: str, day: str) -> str:
    """SQL for the columns of MonthlyMoney."""
    return f"""{monthly_budget(scope_type, scope_id)} AS budget_monthly_micros, coalesce((
        SELECT micros FROM monthly_spend WHERE scope_id = {scope_id} AND month = date_trunc('month', {day}::date)::date
    ), 0) AS spent_monthly_micros"""


def spent_budgets(day: str) -> str:
    """SQL for the budgets `b` that pause whoever they cover. A limit on runs lets those that have started finish."""
    return f"budgets_on({day}, NULL) b WHERE b.is_spent AND b.metric <> 'runs'"


_SELECT = f"""
    SELECT c.id, c.name, c.description, c.issue_prefix, c.created_at, c.updated_at,
        {monthly_money("company", "c.id", "$1")},
        c.max_concurrent_runs, c.max_runs_without_progress, c.run_allowance, c.approval_expiry_days,
        c.require_board_approval_for_new_agents, c.require_board_approval_for_strategy,
        c.require_board_approval_for_org_changes,
        CASE WHEN c.status = 'active' AND budget.is_spent THEN 'paused' ELSE c.status END AS status,
        CASE WHEN c.status = 'paused' THEN 'manual' WHEN budget.is_spent THEN 'budget' END AS pause_reason,
        coalesce((SELECT last_number FROM issue_counters WHERE company_id = c.id), 0) AS issue_counter
    FROM companies c, LATERAL (
        SELECT EXISTS (SELECT FROM {spent_budgets("$1")} AND b.scope = scope_key('company', c.id::text)) AS is_spent
    ) budget"""


async def get(db: Reader, company_id: UUID) -> Company:
    if company := await db.load(Company, f"{_SELECT} WHERE c.id = $2", db.day, company_id):
        company.my_role = "instance_owner" if db.actor.is_instance_owner else db.actor.role
        return company
    raise NotFound(f"There is no company {company_id}.")


async def list_all(db: Reader, page: Page) -> list[Company]:
    """Those of the person who asks."""
    sql = f"""
        SELECT c.*, CASE WHEN $5 THEN 'instance_owner' ELSE role_in(c.id, $4) END AS my_role
        FROM ({_SELECT} WHERE $5 OR role_in(c.id, $4) IS NOT NULL ORDER BY c.seq LIMIT $2 OFFSET $3) c"""
    return await db.load_all(
        Company, sql, db.day, page.limit, page.offset, db.actor.user_id, db.actor.is_instance_owner
    )


async def stats(db: Reader, page: Page) -> dict[str, CompanyStats]:
    sql = """
        SELECT id, (SELECT count(*) FROM agents WHERE company_id = c.id AND standing <> 'terminated'),
            (SELECT count(*) FROM issues WHERE company_id = c.id)
        FROM companies c WHERE role_in(c.id, $3) IS NOT NULL ORDER BY seq LIMIT $1 OFFSET $2"""
    rows = await db.rows(sql, page.limit, page.offset, db.actor.user_id)
    return {str(row[0]): CompanyStats(row[1], row[2]) for row in rows}


async def chosen_status(db: Reader) -> CompanyStatus:
    """The status that a person set, whatever the budget says."""
    status: CompanyStatus = await db.value("SELECT status FROM companies WHERE id = $1", db.company_id)
    return status


async def insert(
    tx: Tx, name: str, description: str | None, company_id: UUID | None = None, prefix: str | None = None
) -> UUID:
    stem = prefix or prefix_stem(name)
    taken = await tx.column("SELECT issue_prefix FROM companies WHERE starts_with(issue_prefix, $1)", stem)
    company_id = company_id or uuid4()
    await tx.execute(
        """INSERT INTO companies (id, name, description, issue_prefix, created_at, updated_at)
        VALUES ($1, $2, $3, $4, $5, $5)""",
        company_id,
        name,
        description,
        unused_prefix(stem, set(taken)),
        tx.now,
    )
    tx.enter_new_company(company_id)
    return company_id


async def update(tx: Tx, values: Mapping[str, object]) -> None:
    await tx.update("companies", tx.company_id, values)
