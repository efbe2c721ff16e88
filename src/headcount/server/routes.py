"""The whole route table, and the two routes that are about the server itself."""

from functools import cache
from typing import Final, Literal

from msgspec import field

from headcount import __version__
from headcount.base.database import Reader
from headcount.base.errors import Unavailable
from headcount.base.http.routing import Router, Who
from headcount.base.http.shapes import JsonObject, Reply
from headcount.base.settings import Settings
from headcount.domain.activity import routes as activity
from headcount.domain.agents import routes as agents
from headcount.domain.artefacts import routes as artefacts
from headcount.domain.budgets import policy_routes as budgets
from headcount.domain.budgets import report_routes as cost_reports
from headcount.domain.budgets import routes as costs
from headcount.domain.companies import routes as companies
from headcount.domain.dashboard import routes as dashboard
from headcount.domain.goals import routes as goals
from headcount.domain.governance import approval_routes as approvals
from headcount.domain.governance import routes as governance
from headcount.domain.identity import routes as identity
from headcount.domain.interactions import routes as interactions
from headcount.domain.issues import review_routes as reviews
from headcount.domain.issues import routes as issues
from headcount.domain.model_accounts import routes as model_accounts
from headcount.domain.notifications import routes as notifications
from headcount.domain.people import routes as people
from headcount.domain.plugins import routes as plugins
from headcount.domain.plugins.store import warnings as failing_plugins
from headcount.domain.projects import routes as projects
from headcount.domain.runs import routes as runs
from headcount.domain.secrets import routes as secrets
from headcount.domain.skills import routes as skills
from headcount.domain.workspaces import routes as workspaces
from headcount.engine import app_routes, remote_routes, unattended_routes
from headcount.engine import routes as engine
from headcount.engine.background import complaints
from headcount.engine.backups import routes as backups
from headcount.engine.backups.store import warnings as failing_backups
from headcount.engine.deletion import routes as deletion
from headcount.engine.workers import routes as workers
from headcount.engine.workspaces import routes as worktrees
from headcount.integrations.gateway import routes as gateway
from headcount.integrations.sample import routes as sample
from headcount.server import (
    account_routes,
    confinement,
    doctor,
    observability,
    package_routes,
    restart,
    routine_routes,
    sign_in,
    tool_routes,
)
from headcount.server.dispatch import Exchange
from headcount.server.openapi import openapi_document

route = Router("Server")


class Features(Reply):
    company_deletion_enabled: bool = True


class Health(Reply):
    deployment_mode: Literal["authenticated", "local_trusted"]
    # `degraded` when there are warnings. All else is still being served.
    status: Literal["ok", "degraded"] = "ok"
    warnings: list[str] = []
    product: Literal["headcount"] = "headcount"
    version: str = __version__
    server_version: str = __version__
    auth_ready: bool = True
    bootstrap_status: Literal["ready"] = "ready"
    features: Features = field(default_factory=Features)


@route("GET", "/health", Who.PUBLIC)
async def health(db: Reader, settings: Settings, exchange: Exchange) -> Health:
    """503 when the database does not answer or a background loop is stuck. A row that is set aside is a warning."""
    warnings = [*await complaints(db), *await failing_plugins(db), *await failing_backups(db)]
    for name, pulse in exchange.services.database.pulses.items():
        if problem := pulse.problem(db.now):
            raise Unavailable(f"The loop `{name}` {problem}. See the server's log, and restart it.", code="loop_stuck")
    mode: Final = "local_trusted" if settings.trust_loopback else "authenticated"
    return Health(mode, "degraded" if warnings else "ok", warnings)


@route("GET", "/openapi.json", Who.PUBLIC)
async def openapi() -> JsonObject:
    """This document."""
    return _document()


@cache
def _document() -> JsonObject:
    return openapi_document(ROUTES)


_ROUTERS = (
    route,
    doctor.route,
    confinement.route,
    observability.route,
    restart.route,
    backups.route,
    workers.route,
    identity.route,
    sign_in.route,
    account_routes.route,
    people.route,
    package_routes.route,
    companies.route,
    governance.company_route,
    deletion.route,
    sample.route,
    agents.route,
    governance.agent_route,
    approvals.route,
    goals.route,
    projects.route,
    issues.route,
    reviews.route,
    artefacts.route,
    interactions.route,
    routine_routes.route,
    notifications.route,
    workspaces.route,
    worktrees.route,
    secrets.route,
    skills.route,
    plugins.route,
    runs.route,
    engine.route,
    unattended_routes.route,
    remote_routes.route,
    governance.brake_route,
    cost_reports.route,
    costs.route,
    budgets.route,
    model_accounts.route,
    gateway.route,
    tool_routes.route,
    app_routes.route,
    activity.route,
    activity.instance_route,
    activity.export_route,
    dashboard.route,
)

ROUTES = tuple(each for router in _ROUTERS for each in router.routes)
