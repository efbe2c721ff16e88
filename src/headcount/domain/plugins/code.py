"""A plugin's folder on this machine, which is made from the database when it is first needed."""

from pathlib import Path
from uuid import UUID

from headcount.base.database import Reader
from headcount.base.errors import Unprocessable
from headcount.base.home import Home
from headcount.domain.plugins.model import Plugin
from headcount.runtimes.contract import SetupError
from headcount.runtimes.plugins.unpack import unpack


def folder_of(home: Home, plugin_id: UUID) -> Path:
    return home.plugins_dir / str(plugin_id)


async def unpacked(db: Reader, home: Home, plugin: Plugin) -> tuple[Path, str]:
    """The folder to import from, and the package. It may be slow, so `db` is no transaction. Raises SetupError."""
    folder = folder_of(home, plugin.id) / "code" / plugin.digest[:32]
    sql = "SELECT package, pins, CASE WHEN NOT $3 THEN archive END FROM plugins WHERE id = $1 AND digest = $2"
    if (row := await db.row(sql, plugin.id, plugin.digest, folder.is_dir())) is None:
        raise SetupError(f"The plugin {plugin.name} was upgraded or removed just now.")
    package, pins, archive = row
    try:
        if archive is not None:
            await unpack(archive, pins, folder)
    except (Unprocessable, OSError) as error:
        raise SetupError(f"The plugin {plugin.name} could not be unpacked. {error}") from None
    return folder, package


async def may_be_in_a_run(db: Reader, host_id: UUID) -> bool:
    sql = "SELECT EXISTS (SELECT FROM runs WHERE live AND company_id = $1 AND host_id = $2 AND adapter_type = 'plugin')"
    return bool(await db.value(sql, db.company_id, host_id))
