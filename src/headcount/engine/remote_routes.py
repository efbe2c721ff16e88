from uuid import UUID

from headcount.base.database import Tx
from headcount.base.http.routing import Router, Who
from headcount.base.settings import Settings
from headcount.domain.governance import signing_secrets
from headcount.domain.runs.model import RunDetail, RunReport
from headcount.engine.reports import report_back

route = Router("Remote agents")


@route("POST", "/heartbeat-runs/{runId}/finish", Who.MEMBER, status_only=True)
async def finish_run(tx: Tx, settings: Settings, run_id: UUID, body: RunReport) -> RunDetail:
    """End an external or `http` run and say how it went. For that run itself, and for the board."""
    return await report_back(tx, settings, run_id, body)


@route("POST", "/agents/{agentId}/signing-secret", Who.BOARD)
async def renew_signing_secret(tx: Tx, settings: Settings, agent_id: UUID) -> signing_secrets.SigningSecret:
    """Give an `http` agent a new signing secret in place of any that it had. It is in this reply and never again."""
    return await signing_secrets.renew(tx, settings, agent_id)
