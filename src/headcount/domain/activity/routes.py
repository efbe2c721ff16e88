from uuid import UUID

from headcount.base.database import Reader
from headcount.base.http.routing import Router, Who
from headcount.base.http.transfer import Download
from headcount.domain.activity import export, store
from headcount.domain.activity.model import Activity, ActivityExport, ActivityFilter, ActivityPage

route = Router("Activity")
export_route = Router("Audit log")
instance_route = Router("Instance")


@route("GET", "/companies/{companyId}/activity", Who.MEMBER)
async def list_activity(db: Reader, query: ActivityFilter) -> list[Activity]:
    """What changed, newest first. Pass the last entry's `seq` as `before` for the next page."""
    return await store.newest(db, query)


@instance_route("GET", "/instance/activity", Who.BOARD)
async def list_instance_activity(db: Reader, query: ActivityFilter) -> list[Activity]:
    """Changes that belong to no company, such as to the instance's secrets, newest first."""
    return await store.newest(db, query, of_instance=True)


@route("GET", "/issues/{issueId}/activity", Who.MEMBER)
async def list_issue_activity(db: Reader, issue_id: UUID, query: ActivityPage) -> list[Activity]:
    """An issue's changes, comments, runs and costs, newest first."""
    return await store.newest(db, ActivityFilter(issue_id=issue_id, before=query.before, limit=query.limit))


@export_route("GET", "/companies/{companyId}/activity/export", Who.BOARD)
async def export_activity(db: Reader, query: ActivityExport) -> Download:
    """The company's log as JSON Lines or CSV, oldest first."""
    return await export.download(db, query)


@export_route("GET", "/instance/activity/export", Who.BOARD)
async def export_instance_activity(db: Reader, query: ActivityExport) -> Download:
    """The same for the instance's log, which has sign-ins, passwords and people's keys."""
    return await export.download(db, query, of_instance=True)
