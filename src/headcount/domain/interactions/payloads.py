"""What each kind of question holds. The shapes and limits are those of Paperclip's interactions."""

from collections import Counter
from collections.abc import Iterable
from typing import Annotated, Literal
from uuid import UUID

from msgspec import Meta

from headcount.base.http.shapes import NOT_BLANK, Input, Name
from headcount.domain.issues.model import Priority

MAX_CHECKBOXES = 200
MAX_TASKS = 50

Kind = Literal["request_confirmation", "request_checkbox_confirmation", "ask_user_questions", "suggest_tasks"]

Key = Annotated[str, Meta(pattern=NOT_BLANK, max_length=120)]
Caption = Annotated[str, Meta(max_length=240)]
ButtonLabel = Annotated[str, Meta(pattern=NOT_BLANK, max_length=80)]
Details = Annotated[str, Meta(max_length=20_000)]
RevisionNumber = Annotated[int, Meta(ge=1, le=2**31 - 1)]
Count = Annotated[int, Meta(ge=0, le=MAX_CHECKBOXES)]


def require_distinct(what: str, keys: Iterable[str]) -> None:
    if repeated := [key for key, times in Counter(keys).items() if times > 1]:
        raise ValueError(f"{what} must differ, and {repeated[0]} is repeated")


class Option(Input):
    id: Key
    label: Key
    description: Annotated[str, Meta(max_length=500)] | None = None


class Target(Input, kw_only=True, tag_field="type"):
    label: Key | None = None
    href: Annotated[str, Meta(pattern=r"^(#|/(?!/)|(?i:https?)://)", max_length=2000)] | None = None
    revision_number: RevisionNumber | None = None


class DocumentTarget(Target, tag="issue_document"):
    key: Annotated[str, Meta(max_length=64)]
    revision_id: UUID
    issue_id: UUID | None = None
    document_id: UUID | None = None


class CustomTarget(Target, tag="custom"):
    key: Key
    revision_id: Annotated[str, Meta(max_length=255)] | None = None


class Confirmation(Input, kw_only=True):
    # Accepting it would have to run a tool.
    refused = frozenset({"toolAction"})

    version: Literal[1]
    prompt: Annotated[str, Meta(pattern=NOT_BLANK, max_length=1000)]
    details_markdown: Details | None = None
    accept_label: ButtonLabel | None = None
    reject_label: ButtonLabel | None = None
    reject_requires_reason: bool = False
    reject_reason_label: Annotated[str, Meta(pattern=NOT_BLANK, max_length=160)] | None = None
    allow_decline_reason: bool = True
    decline_reason_placeholder: Caption | None = None
    supersede_on_user_comment: bool = False
    target: DocumentTarget | CustomTarget | None = None


class Checkboxes(Confirmation, kw_only=True):
    options: Annotated[list[Option], Meta(min_length=1, max_length=MAX_CHECKBOXES)]
    default_selected_option_ids: Annotated[list[Key], Meta(max_length=MAX_CHECKBOXES)] = []
    min_selected: Count = 0
    max_selected: Count | None = None

    def __post_init__(self) -> None:
        ids, defaults = [option.id for option in self.options], self.default_selected_option_ids
        require_distinct("The options' ids", ids)
        require_distinct("`defaultSelectedOptionIds`", defaults)
        if strangers := set(defaults).difference(ids):
            raise ValueError(f"`defaultSelectedOptionIds` has {min(strangers)}, which is not an option")
        if not self.min_selected <= self.most <= len(ids):
            raise ValueError("`minSelected` cannot be above `maxSelected`, nor either above the number of options")
        if len(defaults) > self.most:
            raise ValueError("`defaultSelectedOptionIds` has more than `maxSelected`")

    @property
    def most(self) -> int:
        return len(self.options) if self.max_selected is None else self.max_selected


class ChoiceOption(Option):
    # Choosing it invites the person's own words.
    free_text: bool = False


class Choice(Input):
    id: Key
    prompt: Annotated[str, Meta(pattern=NOT_BLANK, max_length=500)]
    selection_mode: Literal["single", "multi"]
    options: Annotated[list[ChoiceOption], Meta(min_length=1, max_length=10)]
    help_text: Annotated[str, Meta(max_length=1000)] | None = None
    required: bool = False

    def __post_init__(self) -> None:
        require_distinct("The options' ids", (option.id for option in self.options))
        if sum(option.free_text for option in self.options) > 1:
            raise ValueError("Only one option can have `freeText`")


class Choices(Input):
    version: Literal[1]
    questions: Annotated[list[Choice], Meta(min_length=1, max_length=10)]
    title: Caption | None = None
    submit_label: Annotated[str, Meta(max_length=120)] | None = None
    supersede_on_user_comment: bool = False

    def __post_init__(self) -> None:
        require_distinct("The questions' ids", (question.id for question in self.questions))


class Draft(Input):
    client_key: Key
    title: Annotated[str, Meta(pattern=NOT_BLANK, max_length=240)]
    description: Details | None = None
    parent_client_key: Key | None = None
    parent_id: UUID | None = None
    priority: Priority | None = None
    work_mode: Literal["standard"] | None = None
    assignee_agent_id: UUID | None = None
    assignee_user_id: Name | None = None
    project_id: UUID | None = None
    goal_id: UUID | None = None
    billing_code: Annotated[str, Meta(max_length=120)] | None = None
    labels: Annotated[list[Annotated[str, Meta(pattern=NOT_BLANK, max_length=48)]], Meta(max_length=20)] = []
    # It has no effect: a person is shown all that accepting would create.
    hidden_in_preview: bool = False


class Suggestions(Input):
    version: Literal[1]
    tasks: Annotated[list[Draft], Meta(min_length=1, max_length=MAX_TASKS)]
    default_parent_id: UUID | None = None

    def __post_init__(self) -> None:
        require_distinct("Each `clientKey`", (task.client_key for task in self.tasks))
        self.parents_first()

    def parents_first(self) -> list[Draft]:
        placed: dict[str, Draft] = {}
        while len(placed) < len(self.tasks):
            left = [task for task in self.tasks if task.client_key not in placed]
            ready = next((task for task in left if task.parent_client_key in (None, *placed)), None)
            if ready is None:
                raise ValueError(f"The `parentClientKey` of {left[0].client_key} leads to no task, or in a circle")
            placed[ready.client_key] = ready
        return list(placed.values())


Payload = Confirmation | Choices | Suggestions

SHAPES: dict[Kind, type[Payload]] = {
    "request_confirmation": Confirmation,
    "request_checkbox_confirmation": Checkboxes,
    "ask_user_questions": Choices,
    "suggest_tasks": Suggestions,
}
