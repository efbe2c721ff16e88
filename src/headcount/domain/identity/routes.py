from headcount.base.database import Reader
from headcount.base.http.routing import Router, Who
from headcount.domain.identity.model import Caller

route = Router("Identity")


@route("GET", "/cli-auth/me", Who.CALLER)
async def who_am_i(db: Reader) -> Caller:
    """Whose token this is."""
    actor = db.actor
    ids = (actor.user_id, actor.agent_id, actor.company_id, actor.run_id)
    return Caller(actor.type, *ids, actor.is_instance_owner, actor.board_key_id)
