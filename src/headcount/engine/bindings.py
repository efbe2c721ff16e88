"""The variables that a run is configured with."""

import re
from dataclasses import dataclass

from headcount.base.http.shapes import JsonObject
from headcount.domain.runs.model import Run
from headcount.engine.workplace import Workplace

# Masking every value would blot out paths and model names too, so a variable's name decides.
_SECRET_NAME = re.compile(r"KEY|TOKEN|SECRET|PASS|CREDENTIAL|DATABASE_URL|DSN", re.IGNORECASE)


@dataclass(frozen=True)
class Bound:
    env: dict[str, str]
    # What must not appear in anything stored.
    hidden: tuple[str, ...]


async def bind_for_run(place: Workplace, run: Run, adapter_config: JsonObject) -> Bound:
    env: dict[str, str] = adapter_config.get("env", {})
    return Bound(env, tuple(value for name, value in env.items() if _SECRET_NAME.search(name)))
