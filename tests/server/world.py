"""One of everything, and a valid request for every route, so that tests can be generated from the route table."""

from dataclasses import dataclass
from itertools import count
from uuid import UUID

from headcount.base.http.routing import Who
from headcount.server.routes import ROUTES
from tests.server.examples import (
    approvals,
    artefacts,
    backups,
    money,
    notifications,
    packages,
    people,
    plugins,
    questions,
    remote,
    reviews,
    routines,
    secrets,
    skills,
    tools,
    unattended,
    workers,
    workspaces,
)
from tests.support.api import File
from tests.support.company import Company
from tests.support.waiting import until

PROTECTED = [route for route in ROUTES if route.who is not Who.PUBLIC]
WRITES = [route for route in ROUTES if route.writes]
# What the routes with each tag need besides. Each adds to `world.ids`, `world.other_ids` and `world.bodies`.
FEATURES = {
    "Approvals": (approvals,),
    "Reviews": (reviews,),
    "Artefacts": (artefacts,),
    "Backups": (backups,),
    "Budgets": (money,),
    "Costs": (money,),
    "Cost reports": (money,),
    "Model accounts": (money,),
    "Notifications": (notifications,),
    "Packages": (packages,),
    "People": (people,),
    "Plugins": (plugins,),
    "Questions": (questions,),
    "Routines": (routines,),
    "Secrets": (secrets,),
    "Agents": (secrets, reviews),
    "Skills": (skills,),
    "Tools": (tools,),
    "Workers": (workers,),
    "Workspaces": (workspaces,),
    "Unattended": (unattended,),
    "Remote agents": (remote,),
}
# These leave little for the examples of other routes to work on.
_DRASTIC = ("/pause", "/stop", "/cancel", "/release", "/take-over", "/terminate", "/archive")

_numbers = count()


@dataclass
class Example:
    path: str
    body: dict | File | None


class World:
    @classmethod
    async def build(cls, company: Company, tags=tuple(FEATURES)):
        world = cls()
        board = company.board
        world.company = company
        worker = await company.agent("Worker", role="ceo", budgetMonthlyCents=1000)
        goal = await company.goal(level="company")
        project = await company.project(goalId=goal["id"])
        issue = await company.issue(to=worker, projectId=project["id"])
        world.run = await worker.next_run()
        await company.spend(800, by=world.run)
        paused = await company.agent("Paused")
        await board.post(f"{paused.path}/pause")
        world.ids = {
            "companyId": company.id,
            "agentId": worker.id,
            "goalId": goal["id"],
            "projectId": project["id"],
            "issueId": issue["id"],
            "runId": world.run.id,
            "commentId": (await company.comment(issue, "Started", by=world.run))["id"],
            "keyId": (await board.post(f"{worker.path}/keys"))["id"],
            "incidentId": (await board.get(f"{company.path}/budgets/overview"))["activeIncidents"][0]["id"],
            "adapterType": "process",
        }
        world.spare = {
            "agentId": (await company.agent("Spare")).id,
            "goalId": (await company.goal("Spare"))["id"],
            "projectId": (await company.project("Spare"))["id"],
            "issueId": (await company.issue("Spare"))["id"],
        }
        hire_id = (await world.run.api.post(f"{company.path}/agent-hires", name="Hopeful"))["id"]
        world.other_ids = {
            "DELETE /agents/{agentId}": world.spare,
            "DELETE /goals/{goalId}": world.spare,
            "DELETE /projects/{projectId}": world.spare,
            "DELETE /issues/{issueId}": world.spare,
            "POST /issues/{issueId}/checkout": world.spare,
            "POST /agents/{agentId}/resume": {"agentId": paused.id},
            "POST /agents/{agentId}/approve": {"agentId": hire_id},
        }
        world.bodies = {
            "NewCompany": {"name": "New"},
            "CompanyPatch": {"name": "Renamed"},
            "NewAgent": {"name": "New"},
            "AgentPatch": {"title": "Retitled"},
            "NewGoal": {"title": "New"},
            "GoalPatch": {"title": "Retitled"},
            "NewProject": {"name": "New"},
            "ProjectPatch": {"name": "Renamed"},
            "NewIssue": {"title": "New"},
            "NewChild": {"title": "New"},
            "IssuePatch": {"title": "Retitled"},
            "NewComment": {"body": "Hello"},
            "Checkout": {"agentId": worker.id, "expectedStatuses": ["backlog"]},
            "CostReport": {"agentId": worker.id, "provider": "p", "model": "m", "costCents": 1},
            "MonthlyBudget": {"budgetMonthlyCents": 5000},
            "PolicyChange": {"scopeType": "agent", "scopeId": worker.id, "amount": 5000},
            "Resolution": {"action": "keep_paused"},
        }
        # A path to post to before a route's example can change anything.
        world.before = {}
        for feature in dict.fromkeys(each for tag in tags for each in FEATURES.get(tag, ())):
            await feature.populate(world)

        async def process_is_recorded():
            return (await world.run.record())["processPid"]

        await until(process_is_recorded)
        return world

    def caller(self, route):
        return self.run.api if route.who is Who.AGENT else self.company.board

    def example(self, route):
        """A body that must differ each time, as one with a unique name does, is a function of a number."""
        path = route.path.format(**self.ids | self.other_ids.get(str(route), {}))
        if route.uploads:
            return Example(path, File())
        body = self.bodies.get(route.body_type.__name__, {}) if route.body_type else None
        return Example(path, body(next(_numbers)) if callable(body) else body)


def harm_of(route):
    """To sort by, when routes share a world."""
    return not route.creates, route.path.endswith(_DRASTIC), route.method == "DELETE"


async def other_companies_are_at_rest(server, company):
    """The sample company's agents start working as soon as it exists."""
    sql = "SELECT count(*) = 0 FROM runs WHERE company_id <> $1 AND (live OR status = 'queued')"
    await until(lambda: server.database.reader().value(sql, UUID(company.id)), "the other companies' runs to end")


async def contents(server):
    """A digest of every table, to show that a request changed nothing. That it was refused may be logged."""
    db = server.database.reader()
    tables = await db.column("SELECT tablename::text FROM pg_tables WHERE schemaname = 'public'")
    rows = {table: table for table in tables} | {"activity": "(SELECT * FROM activity WHERE entity_type <> 'request')"}
    digests = (
        f"(SELECT md5(string_agg(t::text, '' ORDER BY t::text)) FROM {rows[name]} t) AS {name}" for name in tables
    )
    return dict(await db.row(f"SELECT {', '.join(digests)}"))
