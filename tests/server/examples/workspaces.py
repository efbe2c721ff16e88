from tests.support.repositories import Code, new_repository


async def populate(world):
    company = world.company
    repository = new_repository(company.folder / company.id)
    code = await Code.create(company, cwd=str(repository), devCommand="exec sleep 600")
    issue = await code.done({"new.py": "1"})
    found = await code.delivered(issue, "awaiting_approval")
    spare = await company.project("Housed", workspace={"cwd": str(repository)})
    housed = {"projectId": spare["id"], "workspaceId": spare["primaryWorkspace"]["id"]}
    (snapshot,) = await company.board.get(f"/execution-workspaces/{found['id']}/snapshots")
    world.ids |= {"executionWorkspaceId": found["id"], "workspaceId": housed["workspaceId"], "action": "start"}
    world.other_ids |= {
        "PATCH /projects/{projectId}/workspaces/{workspaceId}": housed,
        "DELETE /projects/{projectId}/workspaces/{workspaceId}": housed,
        "POST /issues/{issueId}/merge": {"issueId": issue["id"]},
        "POST /issues/{issueId}/decline-merge": {"issueId": issue["id"]},
        "GET /issues/{issueId}/diff": {"issueId": issue["id"]},
    }
    world.bodies |= {
        "NewWorkspace": {"cwd": str(repository)},
        "WorkspacePatch": {"name": "Renamed"},
        "Restoration": {"snapshotId": snapshot["id"]},
    }
