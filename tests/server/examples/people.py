from tests.support.people import PASSWORD, join


async def populate(world):
    company, board = world.company, world.company.board
    await board.http.get((await board.post("/auth/sign-in-links"))["path"])
    board.http.cookies.clear()
    world.ids |= {
        "userId": (await join(company, "member", "Colleague")).id,
        "invitationId": (await board.post(f"{company.path}/invitations", name="Guest"))["invitation"]["id"],
        "sessionId": (await board.get("/account/sessions"))[0]["id"],
    }
    world.other_ids["DELETE /account/keys/{keyId}"] = {"keyId": (await board.post("/account/keys", name="Old"))["id"]}
    world.bodies |= {
        "RoleChange": {"role": "viewer"},
        "OwnerChange": {"isInstanceOwner": True},
        "NewInvitation": {"name": "New"},
        "AccountPatch": {"name": "Renamed"},
        "NewBoardKey": {"name": "New"},
        "PasswordChange": {"email": "owner@example.com", "password": PASSWORD},
    }
