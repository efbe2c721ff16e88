from typing import Annotated, Literal
from uuid import UUID

import msgspec
from msgspec import Meta

from headcount.base.http.shapes import Create, Input, JsonObject, Page, Reply, Timestamp
from headcount.domain.interactions.payloads import (
    MAX_CHECKBOXES,
    MAX_TASKS,
    SHAPES,
    Caption,
    Details,
    Key,
    Kind,
    Payload,
    require_distinct,
)

MAX_OPEN_PER_ISSUE = 10

Status = Literal["pending", "accepted", "rejected", "answered", "cancelled", "expired"]
ContinuationPolicy = Literal["none", "wake_assignee", "wake_assignee_on_accept"]
Remark = Annotated[str, Meta(max_length=4000)]


class Interaction(Reply):
    id: UUID
    company_id: UUID
    issue_id: UUID
    issue_identifier: str
    kind: Kind
    status: Status
    continuation_policy: ContinuationPolicy
    title: str | None
    summary: str | None
    # The question on one line.
    headline: str
    payload: JsonObject
    result: JsonObject | None
    # The result in words.
    answer: str | None
    source_run_id: UUID | None
    created_by_agent_id: UUID | None
    created_by_user_id: str | None
    asker_name: str
    resolved_by_user_id: str | None
    resolver_name: str | None
    resolved_at: Timestamp | None
    created_at: Timestamp
    updated_at: Timestamp

    def asked(self) -> Payload:
        return msgspec.convert(self.payload, SHAPES[self.kind])


class NewInteraction(Create):
    # The source is the asker's own run, and only a person ever answers.
    ignored = frozenset({"sourceCommentId", "sourceRunId", "resolverPolicy", "addresseeUserId"})
    refused = frozenset({"addresseeAgentId"})

    kind: Kind
    # Its shape depends on the kind.
    payload: JsonObject
    title: Caption | None = None
    summary: Annotated[str, Meta(max_length=1000)] | None = None
    continuation_policy: ContinuationPolicy = "wake_assignee"


class InteractionFilter(Page):
    status: Status | None = None


class InteractionAcceptance(Input):
    ignored = frozenset({"rememberAction"})

    # Of suggested tasks. By default all.
    selected_client_keys: Annotated[list[Key], Meta(min_length=1, max_length=MAX_TASKS)] | None = None
    # Of checkboxes. By default those that the asker ticked.
    selected_option_ids: Annotated[list[Key], Meta(max_length=MAX_CHECKBOXES)] | None = None

    def __post_init__(self) -> None:
        require_distinct("`selectedClientKeys`", self.selected_client_keys or ())
        require_distinct("`selectedOptionIds`", self.selected_option_ids or ())


class InteractionReason(Input):
    reason: Remark | None = None

    def __post_init__(self) -> None:
        self.reason = (self.reason or "").strip() or None


class InteractionAnswer(Input):
    question_id: Key
    option_ids: Annotated[list[Key], Meta(max_length=20)] = []
    other_text: Remark | None = None

    def __post_init__(self) -> None:
        require_distinct("`optionIds`", self.option_ids)
        self.other_text = (self.other_text or "").strip() or None


class InteractionResponse(Input):
    answers: Annotated[list[InteractionAnswer], Meta(max_length=20)]
    summary_markdown: Details | None = None

    def __post_init__(self) -> None:
        require_distinct("Each `questionId`", (answer.question_id for answer in self.answers))
