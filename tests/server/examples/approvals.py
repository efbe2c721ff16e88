FREE_FORM = {"type": "request_board_approval", "payload": {"title": "Buy a forge"}}


async def populate(world):
    company, board, agent = world.company, world.company.board, world.run.api

    async def asked():
        return (await agent.post(f"{company.path}/approvals", **FREE_FORM))["id"]

    world.ids["approvalId"] = await asked()
    sent_back = await asked()
    await board.post(f"/approvals/{sent_back}/request-revision")
    world.other_ids["POST /approvals/{approvalId}/resubmit"] = {"approvalId": sent_back}
    world.other_ids["POST /issues/{issueId}/approvals"] = {"issueId": (await company.issue("To link"))["id"]}
    world.bodies |= {
        "NewApproval": FREE_FORM,
        "NewApprovalComment": {"body": "Why?"},
        "Link": {"approvalId": await asked()},
    }
