import base64
import difflib
import random
from collections import defaultdict

import pytest

from headcount.integrations.portability import coverage
from headcount.integrations.portability.scrubbing import why_unportable
from tests.support.packages import exported, imported, set_up
from tests.support.secrets import bound_to, store_secret

WORDS = (
    "Ada",
    "no",
    "Zoë",
    "研究",
    "a: b",
    "#1",
    "'",
    '"',
    "- x",
    "null",
    "1.10",
    "board",
    "*",
    "{x}",
    "---",
    "\\",
    "🙂",
    "[a]",
)
SECRET = "a-made-up-value"


async def test_each_column_is_exported_or_declared_not_to_be(server):
    sql = """
        SELECT table_name, column_name FROM information_schema.columns JOIN pg_tables ON tablename = table_name
        WHERE table_schema = 'public'"""
    columns = defaultdict(set)
    for table, column in await server.database.reader().rows(sql):
        columns[table].add(column)
    whole = " ".join([*coverage.LEFT_OUT.values(), coverage.BOOKKEEPING]).split()
    assert {table for table in columns if "company_id" in columns[table]} | {"companies"} == {
        *coverage.EXPORTED,
        *whole,
    }
    never = set(coverage.NEVER_EXPORTED.split())
    for table, names in coverage.EXPORTED.items():
        assert {*names.split(), *coverage.NOT_EXPORTED.get(table, "").split()} - never == columns[table] - never, table


class Builder:
    """Makes a company at random, through the API."""

    def __init__(self, company, seed):
        self.company, self.board, self.path, self.dice = company, company.board, company.path, random.Random(seed)

    def name(self):
        return " ".join(self.dice.choices(WORDS, k=self.dice.randint(1, 2)))

    def prose(self):
        return self.maybe(["".join(self.dice.choices([*WORDS, "\n", "\r\n", "  ", "\n\n"], k=8)) + "."])

    def maybe(self, options):
        return self.dice.choice([None, *options, *options])

    def some(self, options):
        return self.dice.sample(options, self.dice.randint(0, min(len(options), 2)))

    def gates(self):
        named = [{"type": "agent", "agentId": each} for each in self.some(self.agents)]
        named += self.some([{"type": "user", "userId": "local-board"}])
        policy = self.maybe([{"stages": [{"type": self.dice.choice(["review", "approval"]), "participants": named}]}])
        return {"executionPolicy": policy, "checks": self.some([{"command": "make test"}, {"type": "document"}])}

    async def make(self, things, count, fields):
        ids = []
        for _ in range(count):
            ids.append((await self.board.post(f"{self.path}/{things}", **fields(ids)))["id"])
        return ids

    async def build(self):
        dice, board = self.dice, self.board
        await board.patch(
            self.path,
            runAllowance=dice.randint(1, 500),
            requireBoardApprovalForStrategy=dice.random() < 0.5,
            status="paused",
        )
        env = {"TOKEN": bound_to(await store_secret(self.company, "Main key", SECRET)), "MOOD": "calm"}
        skills = await self.make("skills", 2, lambda ids: {"name": f"Skill {len(ids)}", "markdown": self.prose()})
        script = {"path": "scripts/run", "content": "AAE=", "encoding": "base64", "executable": True}
        await board.patch(f"{self.path}/skills/{skills[0]}/files", files=[script])
        labels = await self.make("labels", 2, lambda ids: {"name": f"{self.name()} {len(ids)}", "color": "#123456"})
        runtimes = [
            lambda: ("claude_local", {"instructions": self.prose(), "model": "m", "extraArgs": ["--x"], "env": env}),
            lambda: ("process", {"command": "true", "args": [self.name()]}),
            lambda: ("http", {"url": "https://agent.test/run", "headers": {"X-Key": env["TOKEN"]}}),
        ]

        def agent(ids):
            kind, config = dice.choice(runtimes)()
            return {
                "name": self.name(),
                "title": self.maybe(WORDS),
                "role": dice.choice(["ceo", "qa"]),
                "reportsTo": self.maybe(ids),
            } | {
                "adapterType": kind,
                "adapterConfig": config,
                "runtimeConfig": {"heartbeat": {"enabled": dice.random() < 0.5, "intervalSec": dice.randint(30, 900)}},
                "permissions": {"canMerge": dice.random() < 0.5},
                "budgetMonthlyCents": dice.choice([0, 700]),
                "desiredSkills": self.some(skills),
                "metadata": self.maybe([{"a": [1, self.name()]}]),
            }

        self.agents = agents = await self.make("agents", 5, agent)
        goals = await self.make(
            "goals",
            3,
            lambda ids: (
                {"title": self.name(), "description": self.prose(), "parentId": self.maybe(ids)}
                | {"level": dice.choice(["company", "team"]), "ownerAgentId": self.maybe(agents)}
            ),
        )
        projects = await self.make(
            "projects",
            2,
            lambda _: (
                {
                    "name": self.name(),
                    "description": self.prose(),
                    "goalIds": self.some(goals),
                    "env": self.maybe([env]),
                }
                | {"leadAgentId": self.maybe(agents), "targetDate": self.maybe(["2032-02-29"]), **self.gates()}
            ),
        )
        issues = await self.make(
            "issues",
            6,
            lambda ids: (
                {
                    "title": self.name(),
                    "description": self.prose(),
                    "parentId": self.maybe(ids),
                    "goalId": self.maybe(goals),
                }
                | {"blockedByIssueIds": self.some(ids), "labelIds": self.some(labels), "billingCode": self.maybe(WORDS)}
                | dice.choice([{"assigneeUserId": "local-board"}, {"assigneeAgentId": self.maybe(agents)}])
                | dice.choice(
                    [
                        {"projectId": self.maybe(projects), **self.gates()},
                        {"status": "cancelled"},
                        {
                            "status": "blocked",
                            "unblockDescriptor": {"owner": {"agentId": agents[0]}, "action": self.name()},
                        },
                    ]
                )
            ),
        )
        for issue in ({"id": each} for each in issues[:3]):
            comment = await self.company.comment(issue, self.prose() or "Hello")
            await board.put(f"/issues/{issue['id']}/documents/task", body=self.prose() or "", title=self.maybe(WORDS))
            await board.attach(issue, "é.bin", dice.randbytes(20), data={"issueCommentId": comment["id"]})
            await board.post(
                f"/issues/{issue['id']}/work-products", type="pull_request", provider="git", title=self.name()
            )
        for routine in await self.make(
            "routines",
            2,
            lambda _: (
                {
                    "title": self.name(),
                    "description": "For {{who}}",
                    "assigneeAgentId": self.maybe(agents),
                    "env": self.maybe([env]),
                }
                | {
                    "variables": [{"name": "who", "defaultValue": dice.choice([*WORDS])}],
                    "parentIssueId": self.maybe(issues),
                }
            ),
        ):
            for trigger in self.some(
                [{"kind": "webhook"}, {"kind": "schedule", "cronExpression": "0 9 1 1 *", "timezone": "Asia/Tokyo"}]
            ):
                await board.post(f"/routines/{routine}/triggers", **trigger)
        scopes = {
            "company": [self.company.id],
            "agent": agents,
            "team": agents,
            "project": projects,
            "goal": goals,
            "issue": issues,
        }
        for scope, ids in (scopes | {"billing_code": WORDS}).items():
            rules = {"metric": dice.choice(["billed_cents", "tokens"]), "warnPercent": dice.choice([80, 50])}
            await self.company.budget(scope, dice.choice(ids), dice.randint(1, 9999), **rules)
        await board.post(f"/agents/{agents[1]}/pause")
        await board.post(f"/agents/{dice.choice(agents)}/terminate")


def differences(one, other):
    pairs = ((str(one.get(path)).split("\n"), str(other.get(path)).split("\n"), path) for path in one | other)
    return "\n".join(line for pair in pairs for line in difflib.unified_diff(*pair))


@pytest.mark.parametrize("seed", [0, 1, *(pytest.param(seed, marks=pytest.mark.slow) for seed in range(2, 40))])
async def test_a_random_company_survives_export_import_and_export(acme, board, seed):
    await Builder(acme, seed).build()
    first = await exported(acme)
    assert sum(path.endswith("/TASK.md") for path in first) == 8

    copy = await imported(board, first)
    assert not (changed := differences(await exported(copy), first)), changed

    await board.patch(copy.path, status="paused")
    wanted = (await board.get(f"{copy.path}/set-up"))["inputs"]
    await set_up(copy, secretValues={each["key"]: SECRET for each in wanted})
    assert not (changed := differences(await exported(copy), first)), changed


async def test_an_export_has_no_secret_and_no_path_of_the_machine_and_says_what_it_left_out(
    acme, board, settings, tmp_path
):
    issue = await acme.issue(description=f"Use {SECRET} in {settings.home.path}/agents")
    await board.attach(issue, "a.txt", SECRET.encode())
    secret = await store_secret(acme, "Main key", SECRET)
    env = {"A": bound_to(secret), "MYSQL_PWD": "hunter2", "DB": "postgres://me:hunter2@db/x", "MOOD": "calm"}
    await acme.agent("Ada", adapterConfig={"cwd": str(tmp_path), "env": env})
    await acme.project(workspace={"cwd": str(tmp_path)})
    await acme.spend(1, agent=await acme.agent("Bo"))

    made = await board.post(f"{acme.path}/export", include={"issues": True})

    everything = "".join(
        each if isinstance(each, str) else base64.b64decode(each["data"]).decode() for each in made["files"].values()
    )
    assert not [each for each in (SECRET, "hunter2", str(tmp_path), secret["id"], acme.id) if each in everything]
    assert "Use [redacted] in $HEADCOUNT_HOME/agents" in everything
    for words in ("Ada: cwd is left out", "value of env.DB is left out", "its folder is left out", "cost history"):
        assert words in " ".join(made["warnings"])
    copy = await imported(board, made["files"])
    assert {each["key"] for each in (await board.get(f"{copy.path}/set-up"))["inputs"]} == {
        "Main key",
        "MYSQL_PWD",
        "DB",
    }
    assert "Not asked for: issues." in (await board.post(f"{acme.path}/export"))["warnings"]


@pytest.mark.parametrize(
    ("setting", "why"),
    [
        (["--api-key", "sk-1"], "secret"),
        ("https://h.test/run?token=abc", "secret"),
        ("https://h.test/hooks/a1b2c3d4e5f6a7b8c9d0e1", "secret"),
        ("deploy --password hunter-two", "secret"),
        ("curl -u admin:pw localhost", "secret"),
        ("https://hooks.example.com/services/T01/B02/abc", "secret"),
        ("cc -I/srv/acme/include", "path"),
        ("worker --author=Ada /review", None),
        ("python /opt/agent.py", "path"),
        ("--config=~/a.toml", "path"),
        (["/bin/sh", "-c", 'curl -H "Authorization: Bearer $KEY" "$URL/api/x" >/dev/null'], None),
        ("https://github.com/acme/anvils.git", None),
        ("pytest tests/unit", None),
    ],
)
def test_which_settings_cannot_travel(setting, why):
    found = why_unportable(setting)
    assert why in found if why else found is None
