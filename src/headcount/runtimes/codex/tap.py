"""Runs Codex and reports each model call from its session files.

Its output has usage only after a success, only as the session's total, and without its subagents'.
"""

import os
import sys
import time
import tomllib
from datetime import UTC, datetime
from functools import cache
from pathlib import Path
from typing import Any

from headcount.runtimes.bridge.growing_file import GrowingFile, parsed
from headcount.runtimes.bridge.relay import relay
from headcount.runtimes.bridge.voice import report

_SEARCH_EVERY_SEC = 2


class SessionFiles:
    def __init__(self) -> None:
        self._sessions = Path(os.environ.get("CODEX_HOME") or Path.home() / ".codex") / "sessions"
        self._began = time.time()
        self._began_text = datetime.fromtimestamp(self._began, UTC).isoformat(timespec="milliseconds")[:23]
        self._thread = ""
        self._first_day: Path | None = None
        self._next_search = 0.0
        # None for a file of another session.
        self._files: dict[Path, GrowingFile | None] = {}
        self._reported: set[str] = set()
        self._provider = "openai"

    def notice(self, line: bytes) -> None:
        if not self._thread and line.startswith(b'{"type":"thread.started"'):
            self._thread = str((parsed(line) or {}).get("thread_id", ""))

    def look(self, *, is_last: bool) -> None:
        if self._thread and (is_last or time.monotonic() >= self._next_search):
            self._search()
        for file in filter(None, self._files.values()):
            for record in file.new_records(b'"token_usage_record"', b'"token_count"', b'"model_provider'):
                if str(record.get("timestamp")) >= self._began_text and isinstance(record.get("payload"), dict):
                    self._read(record["type"], record["payload"])

    def _search(self) -> None:
        """Subagents have files of their own, which name the session in their first line."""
        days = sorted(self._sessions.glob("*/*/*"), reverse=True)
        self._first_day = self._first_day or next(
            (day for day in days if any(day.glob(f"*{self._thread}.jsonl"))), None
        )
        self._next_search = time.monotonic() + (_SEARCH_EVERY_SEC if self._first_day or len(days) > 3 else 0)
        for day in (day for day in days if self._first_day and day >= self._first_day):
            for path in set(day.glob("*.jsonl")) - self._files.keys():
                if opening := _first_line(path, changed_since=self._began - 2):
                    self._files[path] = GrowingFile(path) if self._thread.encode() in opening else None

    def _read(self, kind: str, payload: dict[str, Any]) -> None:
        settings = payload.get("thread_settings") or {}
        self._provider = settings.get("model_provider_id") or payload.get("model_provider") or self._provider
        if kind == "token_usage_record" and (key := str(payload.get("response_id"))) not in self._reported:
            self._reported.add(key)
            usage = payload.get("usage") or {}
            read, written = usage.get("cached_input_tokens", 0), usage.get("cache_write_input_tokens", 0)
            report(
                "usage",
                key=key,
                provider="openai",
                model=payload.get("model") or "",
                input=max(usage.get("input_tokens", 0) - read - written, 0),
                cache_read=read,
                cache_write=written,
                output=usage.get("output_tokens", 0),
                billing=_billing(self._sessions.parent, self._provider),
            )
        limits = payload.get("rate_limits") or {}
        windows = [window for name in ("primary", "secondary") if (window := limits.get(name))]
        if ends := [each["resets_at"] for each in windows if each.get("resets_at") and each["used_percent"] >= 100]:
            report("limit", resets_at=max(ends))


def _first_line(path: Path, changed_since: float) -> bytes:
    try:
        if path.stat().st_mtime < changed_since:
            return b""
        with path.open("rb") as file:
            line = file.readline()
    except OSError:
        return b""
    # Further on it quotes instructions, in which any id could stand.
    return line.partition(b'"base_instructions"')[0] if line.endswith(b"\n") else b""


@cache
def _billing(home: Path, provider: str) -> str | None:
    """A provider of the user's own is paid for in its own way, unless it is set to take OpenAI's login."""
    if provider != "openai":
        try:
            own = tomllib.loads((home / "config.toml").read_text())["model_providers"][provider]
        except (OSError, ValueError, LookupError):
            return "unknown"
        if own.get("env_key") or not own.get("requires_openai_auth"):
            return "metered_api" if own.get("env_key") else "unknown"
    if os.environ.get("CODEX_API_KEY"):
        return "metered_api"
    try:
        login = parsed((home / "auth.json").read_bytes())
    except OSError:
        return None
    if not isinstance(login, dict):
        return None
    return "metered_api" if login.get("OPENAI_API_KEY") else "subscription_included" if login.get("tokens") else None


if __name__ == "__main__":
    relay(sys.argv[1:], SessionFiles())
