"""Whether a run resumes its agent's conversation on the issue, and what it is told if it does not."""

from dataclasses import replace
from typing import Any

import msgspec

from headcount.base.database import Reader
from headcount.domain.agents.model import SessionRotation
from headcount.domain.issues import comment_store
from headcount.domain.issues.model import CommentPage
from headcount.domain.runs import session_store
from headcount.domain.runs.session_store import Saved
from headcount.engine import briefing
from headcount.engine.wake_payload import News
from headcount.runtimes.contract import Adapter, Invocation
from headcount.runtimes.local import working_folder

HANDED_OVER_RUNS = 3
HANDED_OVER_COMMENTS = 5
HANDED_OVER_CHARS = 2000


def folder_of(adapter: Adapter[Any], invocation: Invocation[Any]) -> str | None:
    return None if adapter.capabilities.remote else str(working_folder(invocation.config, invocation.agent_dir))


async def with_session(db: Reader, news: News, adapter: Adapter[Any], invocation: Invocation[Any]) -> Invocation[Any]:
    run = news.run
    saved = await session_store.find(db, run.agent_id, run.issue_id) if adapter.capabilities.resumes_sessions else None
    if saved is None:
        return invocation
    handover = await _handover(db, news)
    if why := _why_not_resumed(news, saved, adapter.name, folder_of(adapter, invocation)):
        notice = f"This run starts a new session, with a hand-over note, because {why}."
        prompt, warnings = f"{invocation.prompt}\n{handover}", (*invocation.warnings, notice)
        return replace(invocation, prompt=prompt, warnings=warnings, ends_session=True)
    return replace(invocation, session=saved.session, handover=handover)


def _why_not_resumed(news: News, saved: Saved, adapter_type: str, folder: str | None) -> str | None:
    if news.wakes[0].fresh_session:
        return "its wake asked for one"
    if saved.was_reset:
        return "the last one was reset"
    if saved.is_refused:
        return "the last one could not be resumed"
    if saved.adapter_type != adapter_type:
        return f"the last one belongs to another runtime, {saved.adapter_type}"
    if saved.cwd != folder:
        return f"the last one worked in another folder, {saved.cwd}"
    limits = msgspec.convert(news.agent.runtime_config["heartbeat"].get("sessionCompaction", {}), SessionRotation)
    reached = (
        (limits.max_session_runs, saved.run_count, "runs"),
        (limits.max_raw_input_tokens, saved.input_tokens, "tokens of input"),
        (limits.max_session_age_hours, saved.age_sec / 3600, "hours"),
    )
    for limit, used, unit in reached if limits.enabled else ():
        if 0 < limit <= used:
            return f"the last one reached its limit of {limit:,} {unit}"
    return None


async def _handover(db: Reader, news: News) -> str:
    run, comments = news.run, []
    words = await session_store.last_words(db, run.agent_id, run.issue_id, HANDED_OVER_RUNS, HANDED_OVER_CHARS)
    if run.issue_id and not news.is_thin:
        in_prompt = {*(wake.comment_id for wake in news.wakes), *(comment.id for comment in news.unread)}
        latest = await comment_store.list_for_issue(db, run.issue_id, CommentPage(limit=HANDED_OVER_COMMENTS))
        comments = [each for each in latest[::-1] if each.body and each.id not in in_prompt]
    return briefing.handover(words, comments, HANDED_OVER_CHARS)
