import json
from uuid import UUID

from websockets.asyncio.client import connect

from headcount.domain.runs import store as runs
from headcount.engine.bindings import bind_for_project, bind_for_run
from headcount.engine.workplace import Workplace
from tests.support.company import PUPPET, run_ended
from tests.support.secrets import bound_to, places_holding, store_secret
from tests.support.waiting import until

VALUE = "made-up-Zq7-first-half/second-half"

# It prints half of the value, and the other half once the test has seen the first piece arrive.
LEAK = PUPPET.replace(
    "read -r code <&3",
    """printf 'begin %s' "${TOKEN%/*}"; read -r _ <&3; printf '/%s end\\n' "${TOKEN#*/}"
    echo "$PAPERCLIP_API_KEY"; echo "refused: $TOKEN" >&2; read -r code <&3""",
)


async def test_a_value_that_a_run_prints_in_pieces_and_posts_is_kept_nowhere(
    acme, board, server, settings, monkeypatch
):
    for name in ("HEADCOUNT_MASTER_KEY", "DATABASE_URL", "AWS_SECRET_ACCESS_KEY", "MARKER"):
        monkeypatch.setenv(name, "the-server-s-marker")
    secret = await store_secret(acme, "Token", VALUE)
    agent = await acme.agent("Ada", script=LEAK, adapterConfig={"env": {"TOKEN": bound_to(secret)}})
    url = f"{server.url.replace('http', 'ws')}/api{acme.path}/events/ws"
    async with connect(url, additional_headers=board.headers, proxy=None, max_queue=None) as socket:
        issue = await acme.issue(to=agent)
        run = await agent.next_run()
        assert (run.env["TOKEN"], "the-server-s-marker" in run.env.values()) == (VALUE, False)
        log = f"/heartbeat-runs/{run.id}/log"

        async def first_piece_is_in():
            return "begin" in str(await board.get(log))

        await until(first_piece_is_in)
        run.exit("go on")
        await board.post(f"/secrets/{secret['id']}/rotate", value="made-up-replacement")
        comment = await acme.comment(issue, f"Use {VALUE}, or {run.api.token}", by=run)
        child = await acme.issue(f"Try {VALUE}", by=run, parent=issue, description=json.dumps({"token": VALUE}))
        ended = await run.finish(1)
        frames = [await socket.recv()]
        while "Run failed" not in frames[-1]:
            frames.append(await socket.recv())

    assert (comment["body"], child["title"]) == ("Use [redacted], or [redacted]", "Try [redacted]")
    assert ended["stdoutExcerpt"] == "begin [redacted] end\n[redacted]\n"
    assert "refused: [redacted]" in ended["error"]
    paths = [log, f"/heartbeat-runs/{run.id}/events", f"{acme.path}/activity", f"{acme.path}/inbox", agent.path]
    paths += [f"/issues/{issue['id']}/{part}" for part in ("comments", "timeline", "heartbeat-context")]
    said = str([frames, ended, [await board.get(path) for path in paths]])
    for piece in (*VALUE.split("/"), run.api.token):
        assert piece not in said
        assert await places_holding(piece, server, settings.home) == []


async def test_the_project_wins_over_the_agent_and_each_use_is_logged_once(acme, board, server, settings):
    first, unused = await store_secret(acme, "First", VALUE), await store_secret(acme, "Unused", "made-up-unused")
    await board.post(f"/secrets/{first['id']}/rotate", value="made-up-version-2")
    config = {"env": {"PINNED": bound_to(first, 1), "BOTH": bound_to(unused), "OWN": "agent"}}
    agent = await acme.agent("Ada", adapterConfig=config)
    project = await acme.project(env={"BOTH": bound_to(first), "PAPERCLIP_AGENT_ID": "project"})
    await acme.issue(to=agent, projectId=project["id"])
    run = await agent.next_run()
    names = ("PINNED", "BOTH", "OWN", "PAPERCLIP_AGENT_ID")
    assert [run.env[name] for name in names] == [VALUE, "made-up-version-2", "agent", agent.id]

    admitted = await runs.get(server.database.reader(UUID(acme.id)), UUID(run.id))
    await bind_for_run(Workplace(server.database, settings, server.url, None), admitted, config)
    async with server.database.transaction(UUID(acme.id)) as tx:
        bound = await bind_for_project(tx, settings, UUID(project["id"]), "dev server")
    assert (bound.env["BOTH"], "made-up-unused" in bound.hidden) == ("made-up-version-2", True)
    uses = await acme.activity(action="secret.used")
    assert [(use["runId"], use["details"]["purpose"], use["details"]["versionByVariable"]) for use in uses] == [
        (run.id, "run", {"PINNED": 1, "BOTH": 2}),
        (None, "dev server", {"BOTH": 2}),
    ]
    assert [bool(each["lastResolvedAt"]) for each in await board.get(f"{acme.path}/secrets")] == [True, False]
    handover = await board.get(f"/issues/{run.issue_id}/take-over")
    assert handover["variables"] == sorted(names)


async def test_a_secret_that_cannot_be_had_stops_the_run_before_it_starts(acme, board, server):
    secret, other = await store_secret(acme, "Token", VALUE), await store_secret(acme, "Other", "made-up-other")
    path = f"/secrets/{secret['id']}"
    agent = await acme.agent("Ada", script="true", adapterConfig={"env": {"TOKEN": bound_to(secret)}})

    async def failure(issue=None):
        run = await run_ended(board, (await agent.wake(issue))["id"])
        assert (run["errorCode"], run["processPid"]) == ("setup_failed", None)
        return run["error"]

    await board.patch(path, status="disabled")
    assert "TOKEN of the agent Ada is bound to the secret Token, which is disabled" in await failure()
    report = await board.post(f"{agent.path}/test-environment")
    assert (report["status"], "disabled" in report["checks"][0]["message"]) == ("fail", True)
    await board.patch(path, status="active")
    async with server.database.transaction(None) as tx:
        move = "UPDATE secret_versions SET sealed = (SELECT sealed FROM secret_versions WHERE secret_id = $2)"
        await tx.execute(f"{move} WHERE secret_id = $1", secret["id"], other["id"])
    assert "cannot be decrypted" in await failure()
    project = await acme.project("Site", env={"TOKEN": bound_to(secret)})
    await board.delete(f"{path}?force=true")
    assert "TOKEN of the project Site is bound to a secret that has been deleted" in await failure(
        await acme.issue(projectId=project["id"], status="backlog", to=agent)
    )
    assert await acme.activity(action="secret.used") == []


async def test_a_runtime_is_tested_with_its_secrets_and_the_report_is_masked(acme, board, tmp_path):
    folder = tmp_path / "made-up-folder"
    folder.mkdir()
    (folder / "tool").symlink_to("/bin/sh")
    config = {"command": "tool", "env": {"PATH": bound_to(await store_secret(acme, "Path", str(folder)))}}
    report = await board.post(f"{acme.path}/adapters/process/test-environment", adapterConfig=config)
    assert (report["status"], report["checks"][0]["message"]) == ("pass", "Found [redacted]/tool.")
    assert [use["actorType"] for use in await acme.activity(action="secret.used")] == ["user"]
