"""Gives a run of the `plugin` adapter the code and the settings of its company's plugin."""

from dataclasses import replace
from typing import Any

from headcount.domain.agents.plugin_adapter import problem_with
from headcount.domain.plugins import code, settings, store
from headcount.domain.runs.model import Run
from headcount.engine.bindings import actor_of
from headcount.engine.workplace import Workplace
from headcount.runtimes.contract import Invocation, PluginCode, SetupError


async def with_plugin(place: Workplace, run: Run, invocation: Invocation[Any]) -> Invocation[Any]:
    async with place.database.transaction(run.company_id, actor_of(run)) as tx:
        if problem := await problem_with(tx, invocation.config.plugin):
            raise SetupError(problem)
        plugin = await store.named(tx, invocation.config.plugin)
        assert plugin
        values, hidden = await settings.hand_over(tx, place.settings, plugin)
    folder, package = await code.unpacked(place.database.reader(run.company_id), place.home, plugin)
    secrets = tuple(dict.fromkeys((*invocation.secrets, *hidden)))
    return replace(invocation, plugin=PluginCode(folder, package, values), secrets=secrets)
