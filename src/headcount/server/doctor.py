from headcount.base.http.routing import Router, Who
from headcount.engine.doctor import installation, promises
from headcount.engine.doctor.model import Diagnosis, Level
from headcount.engine.store import Host
from headcount.server.dispatch import Exchange
from headcount.server.observability import Observability

route = Router("Server")

_WORST_FIRST: tuple[Level, ...] = ("fail", "warn", "ok")


@route("GET", "/instance/doctor", Who.BOARD)
async def doctor(exchange: Exchange) -> Diagnosis:
    """Check the installation, and the promises against the live data of every company."""
    database, settings = exchange.services.database, exchange.services.settings
    findings = await installation.check(database, settings) + await promises.check(database.reader(), Host.of(settings))
    findings.append(Observability.of(exchange.services.telemetry, settings).finding())
    return Diagnosis(min((each.level for each in findings), key=_WORST_FIRST.index), findings)
