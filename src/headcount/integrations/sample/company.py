"""Sets the sample company up with the same use cases that the API calls."""

import shutil
import sys
from pathlib import Path
from uuid import UUID

from headcount.base.database import Tx
from headcount.base.errors import Conflict
from headcount.base.home import Home
from headcount.domain.agents.model import NewAgent, Role
from headcount.domain.companies import store as companies
from headcount.domain.companies.model import Company, NewCompany
from headcount.domain.goals import edit as goals
from headcount.domain.goals.model import NewGoal
from headcount.domain.governance import staffing
from headcount.domain.governance.companies import create_company
from headcount.domain.issues.create import create_issue
from headcount.domain.issues.model import NewIssue
from headcount.domain.projects import edit as projects
from headcount.domain.projects.model import NewProject
from headcount.integrations.sample import agent as script


async def set_up(tx: Tx, home: Home) -> Company:
    """Ends by giving the CTO the company's first issue, which sets the story going."""
    if not shutil.which("git"):
        raise Conflict("The sample company's engineer needs git. Install git, then try again.", code="git_missing")
    mission = "A sample company. Its agents are scripts, and its costs are simulated."
    company = await create_company(tx, NewCompany(name="Acme Demo", description=mission, budget_monthly_cents=10_000))
    repository = home.sample_repository(company.issue_prefix)
    repository.mkdir(parents=True, exist_ok=True)

    ceo = await _hire(tx, repository, "CEO", "ceo", "Chief Executive Officer", manager=None, dollars=20)
    cto = await _hire(tx, repository, "CTO", "cto", "Chief Technology Officer", manager=ceo, dollars=30)
    await _hire(tx, repository, "Engineer", "engineer", "Software Engineer", manager=cto, dollars=50)
    goal = await goals.create(
        tx, NewGoal(title="Launch a public API", level="company", status="active", owner_agent_id=ceo)
    )
    project = await projects.create(
        tx, NewProject(name="Users API", status="in_progress", goal_id=goal.id, lead_agent_id=cto)
    )
    task = NewIssue(
        title=script.TASK,
        description="Customers need to list their users. GET /users should return them as JSON.",
        priority="high",
        project_id=project.id,
        assignee_agent_id=cto,
        billing_code=script.BILLING_CODE,
    )
    await create_issue(tx, task)
    return await companies.get(tx, company.id)


async def _hire(
    tx: Tx, repository: Path, name: str, role: Role, title: str, *, manager: UUID | None, dollars: int
) -> UUID:
    new = NewAgent(
        name=name,
        role=role,
        title=title,
        reports_to=manager,
        capabilities="A script that plays its part in the demo, and can do nothing else.",
        budget_monthly_cents=100 * dollars,
        adapter_config={"command": sys.executable, "args": ["-I", script.__file__], "cwd": str(repository)},
        # One run at a time: the CTO's review cannot overlap its delegating, nor two runs share the repository.
        runtime_config={"heartbeat": {"maxConcurrentRuns": 1}},
    )
    return (await staffing.hire(tx, new)).id
