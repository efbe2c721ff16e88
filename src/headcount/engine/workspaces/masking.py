"""Files, their names and what git and its hooks say can all hold secrets. All such text is shown through this."""

import re
from collections.abc import Callable

from headcount.base.database import Reader
from headcount.base.home import BOARD_KEY_PREFIX, KEY_PREFIX
from headcount.base.settings import Settings
from headcount.domain.secrets.hidden import hidden_values
from headcount.runtimes.supervisor.masking import MASK, Masker

Mask = Callable[[str], str]

# Only hashes of tokens are stored, so they are known by their shape: a run's, and a long-lived key.
_TOKEN = re.compile(
    rf"eyJhbGciOiJIUzI1NiIsInR5cCI6IkpXVCJ9\.eyJzdWIiOi[\w-]{{200,600}}\.[\w-]{{43}}"
    rf"|(?:{KEY_PREFIX}|{BOARD_KEY_PREFIX})[0-9a-f]{{48}}"
)


async def mask_of(db: Reader, settings: Settings) -> Mask:
    masker = Masker(await hidden_values(db, settings))
    return lambda text: masker.feed(_TOKEN.sub(MASK, text), last=True)


async def masked(db: Reader, settings: Settings, said: object) -> str:
    """Fit to store, too: a hook can print bytes that PostgreSQL refuses."""
    return (await mask_of(db, settings))(str(said).encode(errors="replace").decode().replace("\0", ""))
