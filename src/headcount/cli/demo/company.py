"""Sets the sample company up through the public API. Every step has an idempotency key, so none happens twice."""

import sys
from pathlib import Path

from headcount.cli.client.api import Api, Json
from headcount.cli.demo import agent as script


def set_up(api: Api, repository: Path) -> Json:
    """Returns the issue that the board gives to the CTO, which sets the story going."""

    def create(path: str, key: str, **body: object) -> Json:
        made: Json = api.post(path, {**body, "idempotencyKey": f"headcount-demo:{key}"})
        return made

    mission = "A sample company. Its agents are scripts, and its costs are simulated."
    company = create("/companies", "company", name="Acme Demo", description=mission, budgetMonthlyCents=10_000)
    path = f"/companies/{company['id']}"

    def hire(name: str, title: str, manager: Json | None, dollars: int) -> Json:
        return create(
            f"{path}/agents",
            name,
            name=name,
            role=name.lower(),
            title=title,
            reportsTo=manager and manager["id"],
            capabilities="A script that plays its part in the demo, and can do nothing else.",
            budgetMonthlyCents=100 * dollars,
            adapterConfig={"command": sys.executable, "args": ["-I", script.__file__], "cwd": str(repository)},
            # One run at a time: the CTO's review cannot overlap its delegating, nor two runs share the repository.
            runtimeConfig={"heartbeat": {"maxConcurrentRuns": 1}},
        )

    repository.mkdir(parents=True, exist_ok=True)
    ceo = hire("CEO", "Chief Executive Officer", None, 20)
    cto = hire("CTO", "Chief Technology Officer", ceo, 30)
    hire("Engineer", "Software Engineer", cto, 50)
    goal = create(
        f"{path}/goals", "goal", title="Launch a public API", level="company", status="active", ownerAgentId=ceo["id"]
    )
    project = create(
        f"{path}/projects", "project", name="Users API", status="in_progress", goalId=goal["id"], leadAgentId=cto["id"]
    )
    return create(
        f"{path}/issues",
        "task",
        title=script.TASK,
        description="Customers need to list their users. GET /users should return them as JSON.",
        priority="high",
        projectId=project["id"],
        assigneeAgentId=cto["id"],
        billingCode=script.BILLING_CODE,
    )
