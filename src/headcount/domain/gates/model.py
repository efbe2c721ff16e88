from typing import Annotated, Any, Literal
from uuid import UUID, uuid4

from msgspec import Meta

from headcount.base.http.shapes import NOT_BLANK, Input, Label, Name
from headcount.base.names import shorten

StageType = Literal["review", "approval"]
Pattern = Annotated[str, Meta(pattern=NOT_BLANK, max_length=200)]


class Participant(Input):
    type: Literal["agent", "user"]
    agent_id: UUID | None = None
    user_id: Name | None = None
    id: Label | None = None

    def __post_init__(self) -> None:
        if (bool(self.agent_id), bool(self.user_id)) != (self.type == "agent", self.type == "user"):
            raise ValueError(f"A participant of type {self.type} has `{self.type}Id`, and only that")

    @property
    def who(self) -> str:
        """As `Actor.id`."""
        return str(self.agent_id or self.user_id)


class Stage(Input):
    type: StageType
    # In the order in which they are asked. With none, it is for any person of the company.
    participants: Annotated[list[Participant], Meta(max_length=20)] = []
    approvals_needed: Annotated[int, Meta(ge=1, le=20)] = 1
    id: Label | None = None

    def __post_init__(self) -> None:
        named = {each.who for each in self.participants}
        if len(named) < len(self.participants):
            raise ValueError("A stage names the same participant twice")
        if named and self.approvals_needed > len(named):
            raise ValueError("`approvalsNeeded` is more than the stage has participants")


class ExecutionPolicy(Input):
    refused = frozenset({"monitor", "maxReviewRounds", "reviewPreset", "authorizationPolicy"})

    stages: Annotated[list[Stage], Meta(max_length=10)] = []
    mode: Literal["normal"] = "normal"
    # A verdict must say why.
    comment_required: bool = True

    def __post_init__(self) -> None:
        if len(ids := [stage.id for stage in self.stages if stage.id]) > len(set(ids)):
            raise ValueError("Two stages have the same id")
        for stage in self.stages:
            stage.id = stage.id or str(uuid4())
            for participant in stage.participants:
                participant.id = participant.id or str(uuid4())


class DoneCheck(Input):
    """A command that must exit with 0, or a deliverable that the issue must have."""

    type: Literal["command", "document", "attachment", "work_product"] = "command"
    name: Name | None = None
    command: Annotated[str, Meta(pattern=NOT_BLANK, max_length=10_000)] | None = None
    timeout_sec: Annotated[int, Meta(ge=1, le=4 * 3600)] = 600
    # Files that the command runs, besides those that it names. A reviewer is told if the work changes one.
    files: Annotated[list[Pattern], Meta(max_length=50)] = []
    # A document's key, an attachment's file name or a work product's type. `*` stands for anything.
    matches: Pattern = "*"

    def __post_init__(self) -> None:
        if (self.type == "command") != bool(self.command):
            raise ValueError("A check of type `command`, and only that, has a `command`")
        noun = self.type.replace("_", " ")
        wanted = f"Has a {noun}".replace("a a", "an a") if self.matches == "*" else f"Has the {noun} {self.matches}"
        self.name = " ".join((self.name or shorten(self.command or wanted, 100)).split())


Checks = Annotated[list[DoneCheck], Meta(max_length=20)]
# As they are stored and shown.
StoredPolicy = dict[str, Any]
StoredChecks = list[dict[str, Any]]
