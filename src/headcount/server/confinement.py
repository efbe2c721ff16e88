from headcount.base.http.routing import Router, Who
from headcount.base.http.shapes import Reply
from headcount.base.settings import Settings
from headcount.runtimes.confinement import Unconfined, confinement_of

route = Router("Server")


class ConfinementState(Reply):
    confined: bool
    # Why not, and what to do about it.
    cause: str | None = None
    fix: str | None = None


@route("GET", "/instance/confinement", Who.BOARD, role="person")
async def get_confinement(settings: Settings) -> ConfinementState:
    """Whether this server hides its home, its database and its processes from the programs that it runs."""
    found = confinement_of(settings.home.path, settings.confine)
    return ConfinementState(False, found.cause, found.fix) if isinstance(found, Unconfined) else ConfinementState(True)
