"""An agent as a run that is starting needs it. One query, since what the API shows of an agent costs far more."""

from uuid import UUID

from headcount.base.database import Reader
from headcount.base.http.shapes import JsonObject
from headcount.domain.companies.model import MonthlyMoney
from headcount.domain.companies.store import monthly_money


class Runner(MonthlyMoney):
    """Nothing in it is hidden, so it is never sent to a caller."""

    id: UUID
    name: str
    role: str
    title: str | None
    capabilities: str | None
    manager_name: str | None
    adapter_type: str
    adapter_config: JsonObject
    runtime_config: JsonObject
    has_skills: bool


async def get(db: Reader, agent_id: UUID) -> Runner:
    sql = f"""
        SELECT id, name, role, title, capabilities, (SELECT name FROM agents WHERE id = a.reports_to) AS manager_name,
            adapter_type, adapter_config, runtime_config, {monthly_money("agent", "a.id", "$2")},
            EXISTS (SELECT FROM agent_skills WHERE agent_id = $1) AS has_skills
        FROM agents a WHERE id = $1"""
    (agent,) = await db.load_all(Runner, sql, agent_id, db.day)
    return agent
