from dataclasses import dataclass, field
from datetime import datetime
from typing import Annotated, Literal
from uuid import UUID

from msgspec import Meta

from headcount.base.http.shapes import Create, Ids, Input, JsonObject, Label, Message, Page, Reply, Timestamp
from headcount.domain.activity.model import Difference

AskableType = Literal[
    "hire_agent",
    "approve_ceo_strategy",
    # Another manager, role or title, or a termination.
    "change_org",
    # Any other change to an agent, such as to its budget, command, variables or permissions.
    "change_agent",
    "budget_override_required",
    "request_board_approval",
]
# The last is opened by calling a tool that needs approval.
ApprovalType = Literal[AskableType, "call_tool"]
Status = Literal["pending", "revision_requested", "approved", "rejected", "cancelled", "expired"]

OPEN: tuple[Status, ...] = ("pending", "revision_requested")
MAX_OPEN_PER_ASKER = 25
MAX_LINKED_ISSUES = 500
MAX_PAYLOAD_BYTES = 200_000

Note = Annotated[str, Meta(max_length=4000)]


class Approval(Reply):
    id: UUID
    company_id: UUID
    type: ApprovalType
    status: Status
    # Rises whenever what would be approved changes.
    revision: int
    title: str
    payload: JsonObject
    # What approving it does.
    changes: list[Difference]
    # It sets what executes on the server's machine.
    needs_instance_owner: bool
    # The agent that it would hire or change, and the budget stop that it would lift.
    agent_id: UUID | None
    incident_id: UUID | None
    requested_by_agent_id: UUID | None
    requested_by_user_id: str | None
    requested_by_name: str | None
    origin_issue_id: UUID | None
    issue_ids: list[UUID]
    decision_note: str | None
    decided_by_user_id: str | None
    decided_by_name: str | None
    decided_at: Timestamp | None
    expires_at: Timestamp | None
    created_at: Timestamp
    updated_at: Timestamp
    # Why it can no longer be approved as it is shown.
    out_of_date: str | None = None

    @property
    def is_open(self) -> bool:
        return self.status in OPEN


@dataclass(frozen=True)
class Draft:
    """A request that has been validated."""

    title: str
    payload: JsonObject
    command: JsonObject = field(default_factory=dict)
    changes: list[Difference] = field(default_factory=list)
    agent_id: UUID | None = None
    needs_instance_owner: bool = False
    # False where the company lets this asker do this by itself.
    needs_board: bool = True
    # Sooner than the company's usual.
    expires_at: datetime | None = None


class NewApproval(Create):
    type: ApprovalType
    payload: JsonObject
    # The board may ask in an agent's name, which that agent then hears of.
    requested_by_agent_id: UUID | None = None
    issue_ids: Ids = []


class Decision(Input):
    ignored = frozenset({"decidedByUserId"})

    decision_note: Note | None = None
    # The revision that was looked at. If there is a newer one, nothing is decided.
    revision: int | None = None


class Resubmission(Input):
    # By default, the same again.
    payload: JsonObject | None = None

    def __post_init__(self) -> None:
        # Paperclip's MCP server sends an empty one when it was given none.
        self.payload = self.payload or None


class ApprovalFilter(Page):
    # A comma list.
    status: Label | None = None
    type: ApprovalType | None = None
    agent_id: UUID | None = None


class Link(Input):
    approval_id: UUID


class ApprovalComment(Reply):
    id: UUID
    company_id: UUID
    approval_id: UUID
    author_agent_id: UUID | None
    author_user_id: str | None
    author_name: str | None
    body: str
    created_at: Timestamp
    updated_at: Timestamp


class NewApprovalComment(Create):
    body: Message
