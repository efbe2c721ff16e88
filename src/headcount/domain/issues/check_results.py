"""What follows when Headcount has run a submission's checks."""

from uuid import UUID

from headcount.base.database import Tx
from headcount.domain.activity.store import record
from headcount.domain.issues import comments, progress, review_store, store, submissions
from headcount.domain.issues.review_model import CheckResult, Outcome, state_of

# So that all of a failure fits into the worker's next prompt.
_COMMENT_CHARS = 3400
NAMED_FILES = 20


async def conclude(
    tx: Tx, issue_id: UUID, revision: int, results: list[CheckResult], changed_files: list[str], *, needs_eyes: bool
) -> None:
    """`needs_eyes` says that the work changed the very files that decide whether it passes."""
    issue = await store.get(tx, issue_id)
    state = state_of(issue)
    if state is None or (state.status, state.revision) != ("checking", revision):
        return
    for result in results:
        outcome: Outcome = "check_passed" if result.passed else "check_failed"
        await review_store.add_step(tx, issue_id, state, outcome, result.output, result.name)
    failed = [result for result in results if not result.passed]
    state.checks_status, state.changed_check_files = "failed" if failed else "passed", changed_files[:NAMED_FILES]
    details = {"identifier": issue.identifier, "title": issue.title, "failed": [result.name for result in failed]}
    record(tx, f"issue.checks_{state.checks_status}", "issue", issue_id, details)
    if failed:
        await progress.note(tx, issue_id)
        await submissions.send_back(tx, issue, state, "todo", _failures(failed))
        return
    warning = None
    if changed_files:
        warning = (
            f"The checks pass, but this work changes files that they run:\n\n{_as_code(state.changed_check_files)}"
        )
    if needs_eyes and not state.stages:
        state.stages, state.is_informal = [submissions.informal_stage(None)], True
    if warning:
        # It is for the reviewer, and must not wake the worker.
        await comments.write(tx, issue, warning)
    await submissions.advance(tx, issue, state)


def _failures(failed: list[CheckResult]) -> str:
    room = max(_COMMENT_CHARS // len(failed) - 130, 40)
    each = (f"Failed: `{_plain(result.name)}`\n\n{_as_code([result.output[-room:]])}" for result in failed)
    return "\n\n".join([*each, "Put that right, and hand it in again."])


def _as_code(lines: list[str]) -> str:
    """As code, it cannot mention anyone."""
    return "```\n" + "\n".join(map(_plain, lines)).strip() + "\n```"


def _plain(text: str) -> str:
    return text.replace("`", "'")
