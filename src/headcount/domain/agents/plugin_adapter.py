"""Whether the plugin that an agent is set to can carry out its runs."""

from headcount.base.database import Reader


async def problem_with(db: Reader, name: str) -> str | None:
    if not name:
        return "No plugin is set. Set `plugin` in the agent's adapter config."
    sql = "SELECT 'adapter' = ANY(granted), enabled, lacking FROM plugins WHERE company_id = $1 AND name = $2"
    if (row := await db.row(sql, db.company_id, name)) is None:
        return f"This company has no plugin called {name}. Install it, or change the agent."
    is_granted, is_enabled, lacking = row
    if not is_granted:
        return f"The plugin {name} has no adapter: it was not granted the capability `adapter`."
    if not is_enabled:
        return f"The plugin {name} is stopped. Start it."
    return f"The plugin {name} needs a value for {', '.join(lacking)}." if lacking else None
