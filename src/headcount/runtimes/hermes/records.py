"""Reads Hermes's own database, which has each model call's usage as soon as the call ends. It is never written."""

import os
import sqlite3
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

from headcount.runtimes.bridge.voice import report

# Subagents, and a conversation that was compressed, are sessions below the one that was opened.
_FAMILY = """
    WITH RECURSIVE family(id) AS (
        SELECT ? UNION SELECT sessions.id FROM sessions JOIN family ON parent_session_id = family.id
    )
"""
_USAGE = f"""{_FAMILY}
    SELECT session_id, task, billing_base_url, billing_provider, model, billing_mode, api_call_count,
           input_tokens, cache_read_tokens, cache_write_tokens, output_tokens, estimated_cost_usd
    FROM session_model_usage WHERE session_id IN family
"""
_LAST_MESSAGE = f"{_FAMILY} SELECT id, role FROM messages WHERE session_id IN family ORDER BY id DESC"


class Records:
    def __init__(self, file: Path, session_id: str) -> None:
        self._file, self._session_id = file, session_id
        self._totals = self._read_totals()
        self._last_message = max((row[0] for row in _query(file, f"{_LAST_MESSAGE} LIMIT 1", session_id)), default=0)
        self._charges = 0
        # Of the conversation itself, since these records were opened.
        self.calls = 0

    @classmethod
    def of(cls, session_id: str) -> "Records | None":
        """Each profile has a database, and the session says which one is in use."""
        home = Path(os.environ.get("HERMES_HOME") or "~/.hermes").expanduser()
        root = home.parents[1] if home.parent.name == "profiles" else home
        for file in (home / "state.db", root / "state.db", *root.glob("profiles/*/state.db")):
            with suppress(sqlite3.Error):
                if _query(file, "SELECT 1 FROM sessions WHERE id = ?", session_id):
                    return cls(file, session_id)
        return None

    def charge(self) -> None:
        """Report what the totals have grown by. If the database is busy, the next look has it."""
        with suppress(sqlite3.Error):
            for key, totals in self._read_totals().items():
                before, self._totals[key] = self._totals.get(key, (0,) * len(totals)), totals
                calls, fresh, read, written, output, dollars = (
                    max(a - b, 0) for a, b in zip(totals, before, strict=True)
                )
                session_id, task, _, provider, model, billing = key
                self.calls += calls if session_id == self._session_id and not task else 0
                if fresh or read or written or output:
                    self._charges += 1
                    report(
                        "usage",
                        key=f"call-{self._charges}",
                        provider=provider,
                        model=model,
                        input=fresh,
                        cache_read=read,
                        cache_write=written,
                        output=output,
                        is_total=calls != 1,
                        dollars=dollars,
                        billing=billing if billing == "subscription_included" else None,
                    )

    def has_answered(self) -> bool:
        """Whether the turn ended with the model's own last word."""
        rows = _query(self._file, f"{_LAST_MESSAGE} LIMIT 1", self._session_id)
        return any(number > self._last_message and role == "assistant" for number, role in rows)

    def _read_totals(self) -> dict[tuple[str, ...], tuple[Any, ...]]:
        return {row[:6]: row[6:] for row in _query(self._file, _USAGE, self._session_id)}


def _query(file: Path, sql: str, session_id: str) -> list[tuple[Any, ...]]:
    with closing(sqlite3.connect(f"{file.absolute().as_uri()}?mode=ro", uri=True)) as database:
        return database.execute(sql, [session_id]).fetchall()
