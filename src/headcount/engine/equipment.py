"""The skills and tools that a run is handed."""

from typing import Any

from headcount.domain.runs.model import Run
from headcount.engine.workplace import Workplace
from headcount.runtimes.contract import Adapter, Invocation


async def equip(place: Workplace, run: Run, adapter: Adapter[Any], invocation: Invocation[Any]) -> Invocation[Any]:
    return invocation
