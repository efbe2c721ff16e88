"""Real Paperclip, from the script in `../shared/peer`, and a company in it that has some of everything."""

import os
import shutil
import subprocess
import tempfile
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest

from tests.cli.harness import free_port
from tests.support.api import File
from tests.support.waiting import until

SCRIPT = Path(os.environ.get("HEADCOUNT_PEER") or Path(__file__).parents[3] / "shared" / "peer")
_INSTALLED = Path(os.environ.get("PEER_DIR") or Path(tempfile.gettempdir(), "paperclip-peer"))

needs_peer = pytest.mark.skipif(not SCRIPT.exists() or os.geteuid() != 0, reason="Needs ../shared/peer, and root")

# No agent of this company may start by itself.
_ASLEEP = {"heartbeat": {"enabled": False, "wakeOnDemand": False}}
PHOTO = bytes(range(256)) * 40


@contextmanager
def running_paperclip():
    """With a port and data of its own, so that a peer which is in use is left alone."""
    if not (_INSTALLED / "app" / "node_modules" / "paperclipai").exists():
        subprocess.run([SCRIPT, "install"], check=True)
    folder = Path(tempfile.mkdtemp(prefix="paperclip-"))
    folder.chmod(0o755)
    for name in ("app", "node", "home"):
        (folder / name).symlink_to(_INSTALLED / name)
    env = os.environ | {"PEER_DIR": str(folder), "PEER_PORT": str(free_port())}
    try:
        yield subprocess.run([SCRIPT, "start"], env=env, check=True, stdout=subprocess.PIPE, text=True).stdout.strip()
    finally:
        subprocess.run([SCRIPT, "stop"], env=env, check=True)
        shutil.rmtree(folder)


async def build_company(api):
    """Returns its path."""
    company = await api.post("/companies", name="Ünïon Forge", description="Anvils: fine", budgetMonthlyCents=900_000)
    here = f"/companies/{company['id']}"
    await api.patch(here, requireBoardApprovalForNewAgents=False)
    secret = await api.post(f"{here}/secrets", name="Forge key", value="correct-horse-battery")
    bound = {"type": "secret_ref", "secretId": secret["id"], "version": "latest"}
    staff = await _hire(api, here, bound)
    plans = await _plan(api, here, staff, bound)
    issues = await _work(api, here, staff, plans)
    await _spend(api, here, staff, plans, issues)
    await api.post(f"{here}/approvals", type="request_board_approval", payload={"title": "Buy a forge"})
    await api.post(f"/agents/{staff['Old Tom']}/terminate")
    await api.post(f"/agents/{staff['Claude']}/pause")
    return here


async def _hire(api, here, bound):
    staff = {}

    async def hire(name, manager=None, **fields):
        fields = {"adapterConfig": {"command": "/bin/true"}, "runtimeConfig": _ASLEEP, **fields}
        staff[name] = (await api.post(f"{here}/agents", name=name, reportsTo=staff.get(manager), **fields))["id"]

    markdown = "---\nname: casting\ndescription: How to cast\n---\n\nPour slowly.\n"
    skill = await api.post(f"{here}/skills", name="Casting", slug="casting", markdown=markdown)
    reference = {"path": "references/alloys.md", "content": "Iron and carbon.\n"}
    await api.call("PATCH", f"{here}/skills/{skill['id']}/files", reference)
    timer = {"heartbeat": {"enabled": True, "intervalSec": 86_400, "maxConcurrentRuns": 3}}
    await hire("Grace", role="ceo", title="Chief", budgetMonthlyCents=50_000, runtimeConfig=timer)
    env = {"FORGE_KEY": bound, "SHIFT": "night"}
    config = {
        "command": "/bin/sh",
        "args": ["-c", "echo $SHIFT $REGION $PWD"],
        "cwd": "/tmp",
        "timeoutSec": 60,
        "env": env,
    }
    await hire("Zoë", "Grace", role="engineer", capabilities="Casts iron.", adapterConfig=config)
    bundle = {"files": {"AGENTS.md": "You design anvils.\n", "SOUL.md": "Be patient.\n"}}
    coding = {"adapterType": "claude_local", "adapterConfig": {"model": "claude-sonnet-4-5"}}
    await hire("Claude", "Zoë", **coding, instructionsBundle=bundle, desiredSkills=[skill["key"]])
    hook = {"url": "https://agents.example/wake", "headers": {"Authorization": "Bearer correct-horse-header"}}
    await hire("Hook", "Grace", adapterType="http", adapterConfig=hook)
    await hire("Old Tom", "Grace")
    await hire("Apprentice", "Old Tom")

    await api.post(f"/agents/{staff['Grace']}/wakeup")

    async def has_run():
        return all(run["finishedAt"] for run in await api.get(f"{here}/heartbeat-runs"))

    await until(has_run, "a run in Paperclip")
    await api.patch(
        f"/agents/{staff['Grace']}", runtimeConfig={"heartbeat": timer["heartbeat"] | {"wakeOnDemand": False}}
    )
    return staff


async def _plan(api, here, staff, bound):
    mission = await api.post(f"{here}/goals", title="Sell anvils", level="company", status="active")
    fields = {"level": "team", "parentId": mission["id"], "ownerAgentId": staff["Zoë"], "description": "No cracks."}
    goal = await api.post(f"{here}/goals", title="Cast well", **fields)
    # Nothing is assigned in the project that has it, so it is never fetched.
    workspace = {"name": "Moulds", "repoUrl": "https://git.example/forge/moulds.git", "repoRef": "main"}
    fields = {
        "goalIds": [goal["id"]],
        "leadAgentId": staff["Zoë"],
        "targetDate": "2031-03-14",
        "workspace": {"cwd": "/tmp"},
    }
    env = {"FORGE_KEY": bound, "REGION": "north"}
    forge = await api.post(f"{here}/projects", name="Forge", status="in_progress", color="#aa3300", env=env, **fields)
    shop = await api.post(f"{here}/projects", name="Shop", description="Sells them.", workspace=workspace)
    past = await api.post(f"{here}/projects", name="Horseshoes", status="completed")
    await api.patch(f"/projects/{past['id']}", archivedAt="2025-01-01T00:00:00Z")
    await api.post(f"{here}/budgets/policies", scopeType="project", scopeId=forge["id"], amount=70_000, warnPercent=60)

    variables = [{"name": "room", "type": "text", "defaultValue": "yard"}]
    fields = {"assigneeAgentId": staff["Zoë"], "projectId": forge["id"], "goalId": goal["id"], "variables": variables}
    routine = await api.post(f"{here}/routines", title="Sweep the {{room}}", env={"BROOM": "wide"}, **fields)
    schedule = {"cronExpression": "0 9 1 1 *", "timezone": "Europe/Oslo"}
    await api.post(f"/routines/{routine['id']}/triggers", kind="schedule", **schedule)
    await api.post(f"/routines/{routine['id']}/triggers", kind="webhook", signingMode="hmac_sha256")
    return {"goal": goal["id"], "forge": forge["id"], "shop": shop["id"], "routine": routine["id"]}


async def _work(api, here, staff, plans):
    async def issue(title, **fields):
        return (await api.post(f"{here}/issues", title=title, **fields))["id"]

    urgent = await api.post(f"{here}/labels", name="urgent", color="#ff0000")
    epic = await issue("Ship the anvil", description="Heavy. " * 400, projectId=plans["forge"], priority="high")
    review = {"stages": [{"type": "review", "participants": [{"type": "agent", "agentId": staff["Grace"]}]}]}
    fields = {"assigneeAgentId": staff["Zoë"], "executionPolicy": review, "billingCode": "B-1"}
    cast = await issue("Cast it", parentId=epic, labelIds=[urgent["id"]], **fields)
    await api.delete(f"/issues/{await issue('A mistake')}")
    await issue("Paint it", parentId=epic, status="blocked", blockedByIssueIds=[cast], assigneeUserId="local-board")
    done = await issue("Light the fire", assigneeAgentId=staff["Old Tom"], status="backlog", goalId=plans["goal"])
    await api.patch(f"/issues/{done}", status="done")
    await api.patch(f"/issues/{await issue('Put away')}", hiddenAt="2025-01-01T00:00:00Z")
    await api.post(f"/routines/{plans['routine']}/run")

    photo = await api.call("POST", f"{here}/issues/{epic}/attachments", File("mould.png", PHOTO, "image/png"))
    await api.post(f"/issues/{epic}/comments", body="The mould: see the photo.", attachmentIds=[photo["id"]])
    regretted = await api.post(f"/issues/{epic}/comments", body="Never mind.")
    await api.delete(f"/issues/{epic}/comments/{regretted['id']}")
    key = api.with_token((await api.post(f"/agents/{staff['Grace']}/keys", name="test"))["token"])
    await key.post(f"{here}/issues", title="Count the stock")
    await api.post(f"/issues/{epic}/comments", body=f"[@Zoë](agent://{staff['Zoë']}) tell the shop.")
    plan = {"format": "markdown", "title": "Plan"}
    draft = await api.put(f"/issues/{epic}/documents/plan", body="Use iron.", **plan)
    await api.put(f"/issues/{epic}/documents/plan", body="Use steel.", baseRevisionId=draft["latestRevisionId"], **plan)
    product = {"type": "branch", "provider": "git", "title": "New mould", "externalId": "new-mould"}
    await api.post(f"/issues/{epic}/work-products", **product)
    await api.post(f"/issues/{epic}/interactions", kind="request_confirmation", payload={"version": 1, "prompt": "Go?"})
    return {"cast": cast}


async def _spend(api, here, staff, plans, issues):
    now = datetime.now(UTC)
    last_instant = now.replace(day=1, hour=0, minute=0, second=0, microsecond=0) - timedelta(milliseconds=1)
    for agent, cents, moment, fields in [
        ("Zoë", 1234, now, {"projectId": plans["forge"], "issueId": issues["cast"], "inputTokens": 900}),
        ("Grace", 77, now, {"projectId": plans["shop"], "model": "large", "outputTokens": 40}),
        ("Grace", 5, now, {"model": "large", "cachedInputTokens": 7}),
        ("Claude", 0, now, {"billingType": "subscription_included", "inputTokens": 1_000_000}),
        ("Zoë", 301, last_instant, {"projectId": plans["forge"]}),
        ("Zoë", 19, last_instant + timedelta(milliseconds=1), {}),
        ("Old Tom", 4321, now - timedelta(days=400), {"projectId": plans["shop"]}),
    ]:
        event = {"provider": "test", "model": "small", "costCents": cents, "occurredAt": moment.isoformat()[:-6] + "Z"}
        await api.post(f"{here}/cost-events", agentId=staff[agent], **event | fields)
