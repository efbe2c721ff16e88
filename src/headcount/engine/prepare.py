"""Gathers what an admitted run needs: its folder, environment, prompt and session."""

from dataclasses import replace
from typing import Any
from urllib.parse import urlsplit

import msgspec

from headcount.base.home import Home
from headcount.domain.agents.hidden_settings import with_values
from headcount.domain.agents.runtime_config import cheap_profile
from headcount.domain.runs.model import Run
from headcount.domain.runs.wake_store import Delivery
from headcount.engine import briefing, runner_store
from headcount.engine.admit import Admitted
from headcount.engine.bindings import bind_for_run
from headcount.engine.equipment import equip
from headcount.engine.facts import facts
from headcount.engine.gateway_pass import issue_pass, through
from headcount.engine.plugin_runs import with_plugin
from headcount.engine.sessions import with_session
from headcount.engine.wake_payload import gather, wake_payload
from headcount.engine.workplace import Workplace
from headcount.engine.workspaces.visits import Arrival, arrive
from headcount.runtimes.contract import Adapter, Invocation, SetupError
from headcount.runtimes.plugins.adapter import PLUGIN

# Keys of a wake's payload that Paperclip documents as variables.
_PAYLOAD_VARIABLES = {
    "approvalId": "PAPERCLIP_APPROVAL_ID",
    "approvalStatus": "PAPERCLIP_APPROVAL_STATUS",
    "issueIds": "PAPERCLIP_LINKED_ISSUE_IDS",
}


async def prepare(
    place: Workplace, admitted: Admitted, adapter: Adapter[Any], *, worker_home: Home | None = None
) -> Invocation[Any]:
    """With a `worker_home`, its paths are that machine's, and making its folders is left to the worker."""
    run, home = admitted.run, worker_home or place.home
    db = place.database.lookup(run.company_id)
    agent = await runner_store.get(db, run.agent_id)
    if agent.adapter_type != adapter.name:
        raise SetupError("The agent's adapter was changed while this run was starting. Wake the agent again.")
    # Before the workspace, which may be slow to get ready and is of no use to a run that lacks a secret.
    bound = await bind_for_run(place, run, agent.adapter_config, takes_env="env" not in adapter.config_type.unused)
    profile = cheap_profile(agent.runtime_config) if run.status_only else None
    adapter_config = with_values(agent.adapter_config, bound.env) | (profile["adapterConfig"] if profile else {})
    gateway = await issue_pass(place, admitted, adapter, adapter_config)
    arrival = None if adapter.capabilities.remote else await arrive(place, run)
    news = await gather(db, run, agent)
    wakes, payload = news.wakes, wake_payload(news)
    prompt = briefing.prompt(news, payload)
    run_dir = home.run_dir(run.id)
    if worker_home is None:
        run_dir.mkdir(parents=True, exist_ok=True)
    invocation = Invocation(
        config=msgspec.convert(adapter_config, adapter.config_type),
        run_dir=run_dir,
        agent_dir=home.agent_dir(run.agent_id),
        env=_environment(run, place.api_url, admitted.token, payload) | _payload_variables(wakes),
        prompt=prompt,
        facts=facts(news, payload, prompt),
        secrets=(admitted.token, *bound.hidden),
        private_networks=place.settings.private_networks,
    )
    if arrival:
        invocation = _in_workspace(invocation, _moved(arrival, place.home, worker_home) if worker_home else arrival)
    if gateway:
        invocation = through(gateway, invocation)
    if adapter.name == PLUGIN:
        invocation = await with_plugin(place, run, invocation)
    invocation = await with_session(db, news, adapter, invocation)
    return await equip(place, run, adapter, invocation, with_skills=agent.has_skills and worker_home is None)


def _moved(arrival: Arrival, here: Home, there: Home) -> Arrival:
    """A worktree has the same place in a worker's home. A project's own folder has the same path."""
    if not arrival.cwd.is_relative_to(here.path / "worktrees"):
        return arrival
    cwd = there.path / arrival.cwd.relative_to(here.path)
    return replace(arrival, cwd=cwd, env=arrival.env | {"PAPERCLIP_WORKSPACE_CWD": str(cwd)}, set_up_argv=None)


def _in_workspace(invocation: Invocation[Any], arrival: Arrival) -> Invocation[Any]:
    config = invocation.config
    return replace(
        invocation,
        config=msgspec.structs.replace(config, cwd=str(arrival.cwd), env=arrival.defaults | config.env),
        env={**invocation.env, **arrival.env},
        prompt=f"{invocation.prompt}\n{arrival.briefing}\n",
        set_up_argv=arrival.set_up_argv,
        warnings=tuple(arrival.notes),
    )


def _environment(run: Run, api_url: str, token: str, payload: dict[str, Any]) -> dict[str, str]:
    address = urlsplit(api_url)
    values = {
        "AGENT_ID": run.agent_id,
        "COMPANY_ID": run.company_id,
        "RUN_ID": run.id,
        "RUN_MODE": run.mode,
        "API_URL": api_url,
        "RUNTIME_API_URL": api_url,
        "LISTEN_HOST": address.hostname,
        "LISTEN_PORT": address.port,
        "API_KEY": token,
        "TASK_ID": run.issue_id,
        "WAKE_REASON": payload["reason"],
        "WAKE_COMMENT_ID": payload["latestCommentId"],
        "WAKE_PAYLOAD_JSON": msgspec.json.encode(payload).decode(),
    }
    return {f"PAPERCLIP_{name}": str(value) for name, value in values.items() if value is not None}


def _payload_variables(newest_first: list[Delivery]) -> dict[str, str]:
    variables = {}
    for wake in reversed(newest_first):
        for key, value in (wake.payload or {}).items():
            if key in _PAYLOAD_VARIABLES and value is not None:
                variables[_PAYLOAD_VARIABLES[key]] = (
                    ",".join(map(str, value)) if isinstance(value, list) else str(value)
                )
    return variables
