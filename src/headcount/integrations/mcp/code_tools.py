"""Finishing code work: reading what a task's branch changes, and deciding on its merge."""

from typing import Annotated, Literal

from headcount.base.http.routing import Who
from headcount.base.http.shapes import JsonObject
from headcount.integrations.mcp import brief
from headcount.integrations.mcp.api import Refusal
from headcount.integrations.mcp.caller import Caller
from headcount.integrations.mcp.task_tools import OnTask
from headcount.integrations.mcp.tool import Toolbox, about, given, only

tool = Toolbox()

LISTED_FILES = 300
PATCH_CHARS = 40_000


class DiffPart(OnTask):
    path: Annotated[str | None, about("One file.")] = None


@tool(Who.CALLER, "reads")
async def read_diff(caller: Caller, arguments: DiffPart) -> JsonObject:
    """What a task's git branch changes. Ask by path for a patch that is left out."""
    diff = await caller.api.get(f"/issues/{arguments.task}/diff", path=arguments.path)
    if diff is None:
        raise Refusal(f"{arguments.task} has no branch: no run has worked on it in a repository.", 409)
    files, room = [], PATCH_CHARS
    for file in diff["files"][:LISTED_FILES]:
        patch = file["patch"]
        if arguments.path:
            patch = brief.clipped(patch, PATCH_CHARS)
        elif patch and len(patch) > room:
            patch = None
        room -= len(patch or "")
        facts = only(file, "path", "oldPath", "change", "additions", "deletions")
        files.append(
            facts | {"binary": file["binary"] or None, "patch": patch or None, "leftOut": patch is None or None}
        )
    return {"commit": diff["headCommit"], "files": files, "moreFiles": diff["fileCount"] - len(files) or None}


class MergeDecision(OnTask):
    decision: Literal["approve", "decline"]
    commit: Annotated[str | None, about("From read_diff. The approval is refused if the work has changed since.")] = (
        None
    )


@tool(Who.BOARD, "changes")
async def decide_merge(caller: Caller, arguments: MergeDecision) -> JsonObject:
    """Approve merging a done task into the base branch, which also retries a failed delivery, or leave its work on
    its branch. get_task shows how the delivery went."""
    path = f"/issues/{arguments.task}"
    if arguments.decision == "decline":
        return brief.branch(await caller.api.post(f"{path}/decline-merge"))
    return brief.branch(await caller.api.post(f"{path}/merge", given(headCommit=arguments.commit)))
