import shlex
import sys

from tests.support.repositories import commit, folder_of, new_repository, write
from tests.support.waiting import until

TAGS = ("Workspaces",)
UNREACHED = ()
# These print paths, or a program's output.
VERBATIM = ("workspace set", "workspace show", "workspace restore", "workspace server log", "project show")

SETTING_UP = {
    "project create Shop": "Created",
    "workspace set shop {repository} --copy .env": "each issue in its own worktree",
    "workspace set shop --dev {serve} --copy none": "Dev server",
    "project show shop": "a merge that you approve",
    "issue create Cart --project shop --to dev": "ACM-1",
}
AFTER_A_RUN = {
    "inbox": "ready to be merged into main",
    "workspace list": "headcount/ACM-1-cart awaits approval",
    "workspace diff 1": "-Two +2",
    "workspace diff --run ACM-1 --stat": "2 files changed, +2 -1",
    "workspace decline 1": "stays on headcount/ACM-1-cart",
    "workspace merge 1": "Merged ACM-1 into main",
    "workspace server start 1": "http://localhost:",
    "workspace server restart 1": "http://localhost:",
    "workspace server log 1": "Warming up",
    "workspace server stop 1": "is stopped",
    "workspace clean 1": "workspace restore ACM-1",
    "workspace show 1": "none now",
    "workspace snapshots 1": "after Dev's run",
    "workspace restore 1 --snapshot {snapshot}": "Restored ACM-1",
    "issue comment 1 'Why 2?' --at README.md:2": "Commented",
    "issue comments 1": "README.md:2",
    "workspace unset shop": "no longer uses",
    "activity --issue 1": "merged ACM-1 into main",
}
COMMANDS = [*SETTING_UP, *AFTER_A_RUN]


async def take_tour(cli, acme, visit, folder):
    dev = await acme.agent("Dev")
    serve = f'echo Warming up; exec {shlex.quote(sys.executable)} -m http.server --bind 127.0.0.1 "$PORT"'
    values = {"repository": new_repository(folder / "shop"), "serve": serve}

    async def visit_all(lines):
        for line, expected in lines.items():
            if "{snapshot}" in line:
                path = f"/execution-workspaces/{(await acme.board.get('/issues/ACM-1'))['executionWorkspaceId']}"
                values["snapshot"] = (await acme.board.get(f"{path}/snapshots"))[-1]["id"][:8]
            await visit([word.format(**values) for word in shlex.split(line)], expected)

    await visit_all(SETTING_UP)
    run = await dev.next_run()
    commit(folder_of(run), {"README.md": "One\n2\nThree\n"})
    write(folder_of(run), {"cart.py": "total = 0\n"})
    await run.update({"id": run.issue_id}, status="done")
    await run.finish()
    await until(acme.inbox)
    await visit_all(AFTER_A_RUN)
