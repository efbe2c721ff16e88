async def populate(world):
    company, agent = world.company, world.run.api
    issue = {"id": world.ids["issueId"]}
    path = f"/issues/{issue['id']}"
    product = {"type": "pull_request", "provider": "github", "title": "Add anvils"}
    revision_id = (await agent.put(f"{path}/documents/plan", body="First"))["latestRevisionId"]
    world.ids |= {
        "key": "plan",
        "revisionId": revision_id,
        "attachmentId": (await agent.attach(issue))["id"],
        "workProductId": (await agent.post(f"{path}/work-products", **product))["id"],
        "labelId": (await company.board.post(f"{company.path}/labels", name="Bug", color="#ff0000"))["id"],
    }
    world.bodies |= {
        "DocumentText": {"body": "Second", "baseRevisionId": revision_id},
        "NewWorkProduct": product,
        "WorkProductPatch": {"status": "merged"},
        "NewLabel": lambda number: {"name": f"Label {number}", "color": "#00ff00"},
        "LabelPatch": {"color": "#0000ff"},
    }
