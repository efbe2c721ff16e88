"""The skills and tools that a run is handed."""

import asyncio
from dataclasses import replace
from pathlib import Path
from typing import Any

from headcount.domain.runs.model import Run
from headcount.domain.skills import folders
from headcount.domain.skills import store as skills
from headcount.engine.own_cap import micros_left
from headcount.engine.workplace import Workplace
from headcount.runtimes.contract import Adapter, Invocation, McpServer, SetupError
from headcount.runtimes.supervisor.protocol import SCRATCH, remove_scratch


async def equip(
    place: Workplace, run: Run, adapter: Adapter[Any], invocation: Invocation[Any], *, with_skills: bool
) -> Invocation[Any]:
    if adapter.capabilities.speaks_mcp:
        invocation = replace(invocation, mcp=McpServer("headcount", f"{place.api_url}/mcp", "PAPERCLIP_API_KEY"))
    if adapter.capabilities.reports_usage and not invocation.gateway:
        invocation = replace(invocation, micros_left=await micros_left(place.database.lookup(run.company_id), run))
    if with_skills and adapter.capabilities.takes_skills:
        invocation = replace(invocation, skills_dir=await _lay_out_skills(place, run, invocation.run_dir))
    return invocation


async def _lay_out_skills(place: Workplace, run: Run, run_dir: Path) -> Path | None:
    """One skill at a time, so that no more than one is in memory."""
    db = place.database.lookup(run.company_id)
    if not (attached := await skills.attached_to(db, run.agent_id)):
        return None
    folder = run_dir.absolute() / SCRATCH / "skills"
    try:
        folder.parent.mkdir(mode=0o700, exist_ok=True)
        for skill in attached:
            await asyncio.to_thread(folders.write, folder / skill.slug, await skills.files_of(db, skill.id))
    except ConnectionError:
        # The database's, and no fault of the set-up.
        raise
    except OSError as error:
        remove_scratch(run_dir)
        raise SetupError(f"Cannot write the agent's skills to {folder}: {error.strerror}.") from error
    return folder
