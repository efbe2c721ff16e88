from datetime import timedelta
from uuid import UUID

from headcount.base.database import Database
from headcount.base.settings import Settings
from headcount.domain.tools import call_store, news
from headcount.domain.tools.model import ToolCall

# Another server may be the one that makes the call, and sends no signal here.
_LOOK_EVERY_SEC = 0.5


async def wait_for_end(database: Database, settings: Settings, call: ToolCall, run_id: UUID) -> ToolCall:
    """The call once it has ended, or as it stands after the wait, which is shorter than MCP clients' patience."""
    deadline = database.clock() + timedelta(seconds=settings.tool_wait_sec)
    with database.signals.listen(call.id) as listener:
        while database.clock() < deadline:
            db = database.reader()
            if await call_store.is_finished(db, call.id) or not await call_store.is_running(db, run_id):
                break
            await listener.wait(min(_LOOK_EVERY_SEC, settings.tool_wait_sec))
    async with database.transaction(call.company_id) as tx:
        return await news.reply(tx, call.id, run_id)
