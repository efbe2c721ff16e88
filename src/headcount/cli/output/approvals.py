"""A request for approval, as a person reads it before deciding."""

from headcount.base.actor import OWNER_ID
from headcount.cli.client.api import Json
from headcount.cli.output.differences import print_differences
from headcount.cli.output.words import Styled, literal, moment, spoken, state
from headcount.cli.session import Session

# The API's type for each word that commands take.
TYPES = {
    "general": "request_board_approval",
    "strategy": "approve_ceo_strategy",
    "hire": "hire_agent",
    "org": "change_org",
    "agent": "change_agent",
    "budget": "budget_override_required",
    "tool": "call_tool",
}
# Their payload is whatever the asker wrote. That of the others is a command, which `changes` spells out.
WRITTEN = (TYPES["general"], TYPES["strategy"])


def kind(approval: Json) -> str:
    return next((word for word, name in TYPES.items() if name == approval["type"]), spoken(approval["type"]))


def is_open(approval: Json) -> bool:
    return approval["status"] in ("pending", "revision_requested")


def asker(approval: Json) -> str:
    is_the_board = approval["requestedByUserId"] == OWNER_ID and not approval["requestedByAgentId"]
    return "the board" if is_the_board else approval["requestedByName"] or "Headcount"


def print_request(cli: Session, approval: Json) -> None:
    decider = "the board" if approval["decidedByUserId"] == OWNER_ID else approval["decidedByName"]
    needs_owner = approval["needsInstanceOwner"] and is_open(approval)
    cli.out.title(approval["title"])
    cli.out.facts(
        {
            "Type": kind(approval),
            "Status": state(approval["status"]),
            "Revision": approval["revision"],
            "Asked by": f"{asker(approval)}, {moment(approval['createdAt'])}",
            "Expires": moment(approval["expiresAt"]) if is_open(approval) else None,
            "Answered": ", ".join(filter(None, [decider and f"by {decider}", moment(approval["decidedAt"])])),
            "Note": approval["decisionNote"],
            "Needs": Styled("an instance owner, as it sets what runs on the server", "yellow") if needs_owner else None,
        }
    )
    payload = approval["payload"]
    for name, value in (payload if approval["type"] in WRITTEN else {"reason": payload.get("reason")}).items():
        if value not in (None, "", approval["title"]):
            cli.out.heading(spoken(name).capitalize())
            cli.out.say(literal(value).strip("\n"), lead="  ")
    if approval["changes"] and approval["type"] == TYPES["tool"]:
        cli.out.heading("With exactly these arguments")
        cli.out.raw(approval["changes"][0]["after"] + "\n")
    elif approval["changes"]:
        cli.out.heading("What approving it does" if is_open(approval) else "What was asked for")
        print_differences(cli, approval["changes"], is_new=approval["type"] == TYPES["hire"])
