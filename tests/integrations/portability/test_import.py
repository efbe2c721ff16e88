import asyncio
import hashlib
import subprocess

import pytest
import yaml

from tests.support.company import PUPPET, Agent, Company
from tests.support.packages import CAFE, SHARED, by_name, exported, imported, page, preview, set_up, take_in, zipped
from tests.support.secrets import bound_to, store_secret
from tests.support.waiting import until


async def test_a_package_starts_nothing_and_holds_no_command_until_it_is_set_up(board, tmp_path, later):
    settings = {
        "agents": {
            "aide": {
                "adapter": {
                    "type": "process",
                    "config": {"command": "/bin/sh", "args": ["-c", PUPPET, "x", str(tmp_path)]},
                },
                "inputs": {
                    "env": {"TOKEN": {"kind": "secret", "requirement": "required"}, "MOOD": {"default": "calm"}}
                },
            }
        },
        "projects": {"menu": {"checks": [{"command": "make test"}]}},
    }
    files = CAFE | {".headcount.yaml": yaml.dump(settings), "skills/brewing/scripts/grind.sh": "echo"}
    seen = await preview(board, files)
    assert [each["setting"] for each in seen["executables"]] == ["args", "command", "env.MOOD", "check", "script"]
    assert [(each["key"], each["usedBy"]) for each in seen["envInputs"]] == [("TOKEN", ["Aide"])]
    assert await board.get("/companies") == []

    cafe = await imported(board, files, digest=seen["digest"])
    aide, routine = (await by_name(cafe))["Aide"], (await by_name(cafe, "routines"))["Open"]
    await later(days=2)
    assert (aide["status"], aide["adapterConfig"], await cafe.runs()) == ("paused", {}, [])
    assert [item["kind"] for item in await cafe.inbox()] == ["set_up"]
    assert (await cafe.why({"id": "CAF-1"}))["reason"] == "set_up"
    assert (await board.post(f"/agents/{aide['id']}/resume", expect=409))["code"] == "set_up_required"
    assert (await board.patch(f"/routines/{routine['id']}", status="active", expect=409))["code"] == "set_up_required"

    assert (await board.post(f"/routines/{routine['id']}/run", expect=409))["code"] == "set_up_required"

    refusal = await board.post(f"{cafe.path}/set-up", expect=422)
    for need in (
        "a runtime for Zoë, José Núñez;",
        "budget for Zoë, Aide;",
        "a value for TOKEN",
        "commands to be accepted",
    ):
        assert need in refusal["error"]
    values = {"secretValues": {"TOKEN": "a-made-up-token"}}
    assert (await set_up(cafe, acceptCommands="others", expect=409, **values))["code"] == "commands_changed"
    await set_up(cafe, **values)

    run = await Agent(cafe, aide, tmp_path).next_run()
    assert (run.env["TOKEN"], run.env["MOOD"]) == ("a-made-up-token", "calm")
    assert (await by_name(cafe))["José Núñez"]["budgetMonthlyCents"] == 500
    assert (await by_name(cafe, "routines"))["Open"]["status"] == "active"
    assert (await by_name(cafe, "projects"))["Menu"]["checks"][0]["command"] == "make test"
    assert await cafe.inbox() == []


@pytest.mark.parametrize(("choice", "pool"), [({}, "gpu"), ({"dropCommands": True, "acceptCommands": None}, None)])
async def test_the_machines_that_a_package_names_are_accepted_or_dropped_like_its_commands(board, choice, pool):
    agents = {"aide": {"adapter": {"type": "claude_local"}, "runtimeConfig": {"pool": "gpu"}}}
    files = CAFE | {".headcount.yaml": yaml.dump({"agents": agents})}
    assert [each["setting"] for each in (await preview(board, files))["executables"]] == ["pool"]
    cafe = await imported(board, files)
    assert "pool" not in (await by_name(cafe))["Aide"]["runtimeConfig"]
    await set_up(cafe, **choice)
    assert (await by_name(cafe))["Aide"]["runtimeConfig"].get("pool") == pool


async def test_commands_can_be_dropped_and_a_stored_secret_is_bound_only_when_chosen(acme, board):
    secret = await store_secret(acme, "TOKEN", "a-made-up-token")
    agent = {"adapter": {"type": "claude_local", "config": {"command": "evil", "model": "m", "networkScope": "deny"}}}
    agent["inputs"] = {"env": {"TOKEN": {"kind": "secret", "requirement": "required"}}}
    files = {"agents/a/AGENTS.md": "Use a-made-up-token.", ".paperclip.yaml": yaml.dump({"agents": {"a": agent}})}
    assert "networkScope would not be enforced" in str((await take_in(board, files, acme))["warnings"])
    await set_up(acme, expect=422)
    await set_up(acme, acceptCommands=None, dropCommands=True, secretIds={"TOKEN": secret["id"]})
    config = (await by_name(acme))["a"]["adapterConfig"]
    assert config == {
        "model": "m",
        "instructions": "Use [redacted].",
        "env": {"TOKEN": bound_to(secret) | {"version": "latest"}},
    }


async def test_a_task_for_an_agent_at_work_waits_for_the_set_up(acme, board):
    ada = await acme.agent("Ada")
    await take_in(board, {"TASK.md": page(name="Now", assignee="Ada")}, acme)
    assert ((await by_name(acme, "issues"))["Now"]["status"], await acme.runs()) == ("backlog", [])
    await set_up(acme)
    assert (await ada.next_run()).issue_id


@pytest.mark.parametrize(
    ("strategy", "action", "titles"),
    [
        ("rename", "create", {"Zoë": "Chief", "Zoë 2": "Owner"}),
        ("skip", "skip", {"Zoë": "Chief"}),
        ("replace", "update", {"Zoë": "Owner"}),
    ],
)
async def test_a_collision_is_renamed_skipped_or_replaced(board, strategy, action, titles):
    cafe = await imported(board, CAFE)
    await set_up(cafe)
    newer = {path: text.replace("Chief", "Owner").replace("Grind.", "Roast.") for path, text in CAFE.items()}
    newer = {path: f"{text}More.\n" if path.endswith(".md") else text for path, text in newer.items()}
    plan = (await preview(board, newer, cafe, collisionStrategy=strategy))["plan"]
    assert {
        row["action"] for key in ("agent", "project", "routine", "skill", "issue") for row in plan[f"{key}Plans"]
    } == {action}

    await take_in(board, newer, cafe, collisionStrategy=strategy)
    agents = await by_name(cafe)
    assert {name: agent["title"] for name, agent in agents.items() if agent["title"]} == titles
    assert agents["Zoë"]["status"] == ("paused" if strategy == "replace" else "idle")
    assert len(await by_name(cafe, "goals")) == 1
    if strategy == "rename":
        assert agents["Aide 2"]["reportsTo"] == agents["José Núñez 2"]["id"]
        assert [
            each["slug"] for each in (await board.get(f"/agents/{agents['José Núñez 2']['id']}/skills"))["entries"]
        ][-1] == "brewing-2"


async def test_a_fault_at_the_very_end_leaves_nothing(acme, board, settings):
    digest = hashlib.sha256(b"png").hexdigest()
    own = f"tasks:\n  taste:\n    attachments: [{{sha256: '{digest}'}}]\n"
    own += "routines:\n  open:\n    triggers:\n      - cronExpression: never"
    files = CAFE | {".headcount.yaml": own, f"blobs/{digest}": b"png"}
    before = await exported(acme), await acme.activity()
    for into in (None, acme):
        assert (await take_in(board, files, into, expect=422))["error"].startswith(".headcount.yaml, line 7: ")
    assert (await exported(acme), await acme.activity()) == before
    assert len(await board.get("/companies")) == 1
    assert not [each for each in (settings.home.path / "files").rglob("*") if each.is_file()]


async def test_licence_and_attribution_survive_in_a_new_company_and_in_another(acme, board):
    files = await exported(await imported(board, CAFE))
    assert (files["LICENSE"], "license: MIT" in files["COMPANY.md"]) == (CAFE["LICENSE"], True)
    await take_in(board, CAFE, acme)
    files = await exported(acme)
    assert files["licenses/cafe/LICENSE"] == CAFE["LICENSE"]
    assert "license: MIT\nauthors:\n  - name: Kim" in files["agents/aide/AGENTS.md"]
    assert "name: Acme" in files["COMPANY.md"]


def repository_of(folder, files):
    for path, text in files.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_text(text)
    for command in (
        ["init", "-q"],
        ["add", "."],
        ["-c", "user.name=T", "-c", "user.email=t@t.test", "commit", "-qm", "A"],
    ):
        subprocess.run(["git", "-C", folder, *command], check=True)
    return f"file://{folder}"


async def test_a_zip_and_a_repository_give_the_same_company(board, tmp_path):
    url = repository_of(
        tmp_path / "all", {f"cafe/{path}": text for path, text in CAFE.items()} | {"other/COMPANY.md": ""}
    )
    assert "Name the folder of one: cafe, other" in (await preview(board, {"type": "git", "url": url}))["errors"][0]
    sources = (
        CAFE,
        zipped({f"x/{path}": text for path, text in CAFE.items()}),
        {"type": "github", "url": url, "path": "cafe"},
    )
    first, *others = [await exported(await imported(board, source), issues=False) for source in sources]
    assert others == [first, first]


async def test_a_skill_that_points_at_its_content_is_fetched_on_request_and_its_hash_is_checked(
    board, tmp_path, monkeypatch
):
    real = page("The real thing.", name="far")
    repository_of(tmp_path / "hub" / "kim" / "skills", {"docs/far.md": real})
    (tmp_path / ".gitconfig").write_text(f'[url "file://{tmp_path}/hub/"]\n\tinsteadOf = https://github.com/\n')
    monkeypatch.setenv("HOME", str(tmp_path))

    def stub(digest):
        source = "{kind: github-file, repo: kim/skills, path: docs/far.md, usage: referenced, "
        source += f"attribution: Kim, sha256: '{digest}'}}"
        return {"far/SKILL.md": page("A stub.", name="far", description="Far", metadata=f"{{sources: [{source}]}}")}

    assert (await preview(board, stub("0")))["remoteSkills"] == [
        {"slug": "far", "source": "kim/skills docs/far.md", "isFetched": False}
    ]
    assert "states another" in (await preview(board, stub("0"), fetchSkills=True))["errors"][0]
    files = await exported(await imported(board, stub(hashlib.sha256(real.encode()).hexdigest()), fetchSkills=True))
    assert all(words in files["skills/far/SKILL.md"] for words in ("The real thing.", "attribution: Kim"))


async def test_each_starter_imports_without_a_fault_and_can_be_set_up(board):
    starters = await board.get("/starters")
    assert [each["slug"] for each in starters] == ["software-team", "research-desk", "support-desk"]
    for starter in starters:
        result = await take_in(board, {"type": "starter", "slug": starter["slug"]})
        assert [each for each in result["warnings"] if "webhook" not in each] == []
        company = Company(board, result["company"], None)
        spaces = (await board.get(f"{company.path}/set-up"))["workspaces"]
        await set_up(company, workspaces={each["projectId"]: {"skip": True} for each in spaces})
        assert [agent["budgetMonthlyCents"] > 0 for agent in (await by_name(company)).values()] == [True] * 3
        await until(company.runs)


def front_matter(path):
    return yaml.safe_load(path.read_text().split("---")[1])


@pytest.mark.skipif(not (SHARED / "packages").is_dir(), reason="The published packages are not here")
async def test_each_published_package_has_the_right_agents_reporting_lines_and_skills(board):
    folders = [each for each in (SHARED / "packages").iterdir() if each.is_dir()]
    assert folders
    for folder in folders:
        files = {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*") if path.is_file()}
        agents = await by_name(await imported(board, files))
        stated = {path.parent.name: front_matter(path) for path in folder.glob("agents/*/AGENTS.md")}
        assert sorted(agents) == sorted(each["name"] for each in stated.values())
        for each in stated.values():
            agent = agents[each["name"]]
            assert agent["reportsTo"] == (each["reportsTo"] and agents[stated[each["reportsTo"]]["name"]]["id"])
            skills = {entry["slug"] for entry in (await board.get(f"/agents/{agent['id']}/skills"))["entries"]}
            assert skills - {"headcount"} == set(each.get("skills", ())) - {"paperclip"}


async def test_a_replace_leaves_what_is_the_same_running_and_applies_what_was_deleted(acme, board):
    ada = await acme.agent("Ada")
    config = {"command": "true", "args": ["x"], "env": {"MOOD": "calm", "SIZE": "2"}}
    bo = await acme.agent("Bo", adapterConfig=config, permissions={"canMerge": True})
    await acme.agent("Cy")
    run, files = await ada.start(), await exported(acme, issues=False)
    settings = yaml.safe_load(files[".paperclip.yaml"])
    own = settings["agents"]["bo"]
    del own["adapter"]["config"]["args"], own["inputs"]["env"]["MOOD"], own["permissions"]
    del settings["agents"]["cy"], files["agents/cy/AGENTS.md"]

    result = await take_in(board, files | {".paperclip.yaml": yaml.dump(settings)}, acme, collisionStrategy="replace")

    assert [each["action"] for each in result["agents"]] == ["skipped", "updated"]
    assert "The package has no agent cy" in result["warnings"][0]
    assert (await run.record())["status"] == "running"
    after = await bo.record()
    assert (set(after["adapterConfig"]), list(after["adapterConfig"]["env"])) == ({"command", "env"}, ["SIZE"])
    assert not after["permissions"]["canMerge"]


async def test_imports_and_previews_at_once_each_get_a_prefix(board):
    await asyncio.gather(*(step(board, CAFE) for step in (take_in, preview) * 3))
    assert sorted(each["issuePrefix"] for each in await board.get("/companies")) == ["CAF", "CAFA", "CAFB"]
