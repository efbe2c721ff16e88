"""The variables that a run, or another program of a project, is configured with."""

from uuid import UUID

from headcount.base.actor import Actor
from headcount.base.database import Tx
from headcount.base.http.shapes import JsonObject
from headcount.base.settings import Settings
from headcount.domain.agents.hidden_settings import as_variables
from headcount.domain.runs.model import Run
from headcount.domain.secrets import store as secrets
from headcount.domain.secrets.resolve import Bound, Layer, record_uses, resolve
from headcount.engine.workplace import Workplace

__all__ = ["Bound", "actor_of", "bind_for_project", "bind_for_run"]


def actor_of(run: Run) -> Actor:
    return Actor(agent_id=run.agent_id, company_id=run.company_id, run_id=run.id, run_issue_id=run.issue_id)


async def bind_for_run(place: Workplace, run: Run, adapter_config: JsonObject, *, takes_env: bool = True) -> Bound:
    """The agent's variables, then its project's, then its routine's. Raises SetupError if a secret cannot be had."""
    db = place.database.lookup(run.company_id)
    layers = [Layer(f"the agent {run.agent_name}", as_variables(adapter_config))]
    if takes_env and run.issue_id:
        for owner, env in await secrets.variables_of_issue(db, run.issue_id, run.agent_id):
            layers.append(Layer(owner, env, "issue"))
    bound = await resolve(db, place.settings, layers)
    if bound.uses:
        async with place.database.transaction(run.company_id, actor_of(run)) as tx:
            await record_uses(tx, bound.uses, purpose="run")
    return bound


async def bind_for_project(tx: Tx, settings: Settings, project_id: UUID, purpose: str) -> Bound:
    """For a program that is no run, such as a dev server. `purpose` goes in the log. Raises SetupError likewise."""
    name, env = await secrets.project_variables(tx, project_id)
    bound = await resolve(tx, settings, [Layer(f"the project {name}", env, "issue")])
    await record_uses(tx, bound.uses, purpose=purpose, projectId=project_id)
    return bound
