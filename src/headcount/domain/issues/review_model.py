"""A submission: work that was handed in under an execution policy or checks, and how far it has got."""

from dataclasses import dataclass
from typing import Literal
from uuid import UUID

import msgspec

from headcount.base.http.shapes import Input, Message, Reply, Timestamp
from headcount.domain.gates.model import DoneCheck, ExecutionPolicy, Participant, Stage, StageType
from headcount.domain.issues.model import Issue, IssueDetail

# After this many times back to the worker, and each time that many more, someone else is asked.
ROUNDS_BEFORE_ESCALATION = 5

Outcome = Literal[
    "submitted",
    "check_passed",
    "check_failed",
    "approved",
    "changes_requested",
    "withdrawn",
    "lapsed",
    "checks_waived",
    "stages_waived",
]


class ExecutionState(Reply, kw_only=True):
    status: Literal["checking", "pending", "changes_requested", "withdrawn", "completed"]
    # Rises with each submission, and whenever the work changes after one. A verdict is about one revision.
    revision: int
    # The last such change, and the run that made or found it.
    revised_at: Timestamp | None = None
    revised_by_run_id: UUID | None = None
    # As they were when it was handed in.
    stages: list[Stage]
    checks: list[DoneCheck]
    comment_required: bool = True
    # Its one stage is only the usual review, which any person may give.
    is_informal: bool = False
    checks_status: Literal["none", "running", "passed", "failed", "waived"] = "none"
    # What the work changes of the files that the checks run.
    changed_check_files: list[str] = []
    current_stage_id: str | None = None
    current_stage_index: int | None = None
    current_stage_type: StageType | None = None
    # Null while a stage is open means any person of the company.
    current_participant: Participant | None = None
    completed_stage_ids: list[str] = []
    # Who has approved in the present stage, and who did the work, as ids of agents and people.
    approved_by: list[str] = []
    workers: list[str] = []
    # Participants who were asked and gave no verdict. They are not asked again.
    passed_over: list[str] = []
    return_assignee: Participant | None = None
    last_decision_id: UUID | None = None
    last_decision_outcome: Literal["approved", "changes_requested"] | None = None
    changes_requested_count: int = 0

    @property
    def is_open(self) -> bool:
        return self.status in ("checking", "pending")

    @property
    def stage(self) -> Stage | None:
        return next((each for each in self.stages if each.id not in self.completed_stage_ids), None)


def state_of(issue: Issue) -> ExecutionState | None:
    return msgspec.convert(issue.execution_state, ExecutionState) if issue.execution_state else None


@dataclass(frozen=True)
class Gates:
    policy: ExecutionPolicy | None
    checks: list[DoneCheck]

    def __bool__(self) -> bool:
        return bool(self.policy or self.checks)


def gates_of(issue: IssueDetail) -> Gates:
    project = issue.project
    policy = issue.execution_policy or (project["executionPolicy"] if project else None)
    checks = [*(project["checks"] if project else []), *issue.checks]
    return Gates(msgspec.convert(policy, ExecutionPolicy) if policy else None, msgspec.convert(checks, list[DoneCheck]))


@dataclass(frozen=True)
class CheckResult:
    name: str
    passed: bool
    output: str


class ReviewStep(Reply):
    id: UUID
    revision: int
    outcome: Outcome
    stage_id: str | None
    stage_type: StageType | None
    # Of a check.
    name: str | None
    # A comment, a reason, or the end of a check's output.
    body: str | None
    # The git tree that the issue's worktree held.
    tree: str | None
    agent_id: UUID | None
    user_id: str | None
    actor_name: str | None
    run_id: UUID | None
    created_at: Timestamp


class Review(Reply):
    # What a submission would face now: the issue's own, and its project's.
    policy: ExecutionPolicy | None
    checks: list[DoneCheck]
    state: ExecutionState | None
    # Whether the caller could give a verdict now.
    can_decide: bool
    # Newest first.
    steps: list[ReviewStep]


class Waiver(Input):
    reason: Message
    checks: bool = True
    # The stages of the policy that are still to come.
    stages: bool = False
    revision: int | None = None
