"""What a run is told of the execution policy and the checks on its issue."""

from headcount.base.names import shorten
from headcount.domain.issues.model import IssueDetail
from headcount.domain.issues.review_model import gates_of, state_of


def open_stage(issue: IssueDetail) -> dict[str, object] | None:
    if not ((state := state_of(issue)) and state.status == "pending"):
        return None
    return {"stageId": state.current_stage_id, "stageType": state.current_stage_type, "revision": state.revision}


def about_gates(issue: IssueDetail, *, is_reviewer: bool) -> list[str]:
    state, gates = state_of(issue), gates_of(issue)
    if is_reviewer and state and state.status == "pending":
        lines = [
            f"You give the verdict in its {state.current_stage_type} stage, on revision {state.revision}. Set it to "
            "`done` to approve, or to `in_progress` to send it back, each with a comment. Change nothing yourself."
        ]
        if state.checks_status in ("passed", "waived"):
            lines.append("Its checks have passed." if state.checks_status == "passed" else "Its checks were waived.")
        if state.changed_check_files:
            files = ", ".join(repr(shorten(name, 200)) for name in state.changed_check_files)
            lines.append(f"The work changes files that those checks run, so see that it has not weakened them: {files}")
        return [" ".join(lines)]
    if not gates:
        return []
    lines = ["Setting it to `done` hands it in. It closes only when it has passed these, which you cannot change:"]
    lines += [f"- The check {shorten(check.command or check.name or '', 300)!r}" for check in gates.checks]
    lines += [f"- A stage of {stage.type} by someone else" for stage in (gates.policy.stages if gates.policy else [])]
    return ["\n".join(lines)]
