"""Reports a run from its session's stored messages.

The gateway's events lack input tokens and what is said before a tool, and those of a dropped connection are lost.
"""

from collections import Counter

from headcount.runtimes.bridge.voice import report
from headcount.runtimes.openclaw.link import Json, Link

_PAGES = (20, 200, 2000)
_UNITS = {"input": "input", "cacheRead": "cache_read", "cacheWrite": "cache_write", "output": "output"}


class History:
    def __init__(self, run_id: str) -> None:
        self._run_id = run_id
        self._seen: set[str] = set()
        self._charged: Counter[str] = Counter()

    async def catch_up(self, link: Link, session_key: str) -> None:
        """Only the latest messages can be asked for, so it asks for more until one of them is not new."""
        for limit in _PAGES:
            messages = (await link.ask("sessions.get", key=session_key, limit=limit)).get("messages") or []
            if len(messages) < limit or not self._is_new(messages[0]):
                break
        for message in filter(self._is_new, messages):
            self._seen.add(key := str(message["__openclaw"].get("id")))
            if message.get("role") == "assistant":
                self._report_call(key, message)
            elif message.get("role") == "toolResult":
                is_error = bool(message.get("isError"))
                report("tool_result", id=message.get("toolCallId"), output=_text_of(message), is_error=is_error)

    def settle(self, totals: Json) -> None:
        """Charge what the run's totals have beyond its messages."""
        counts = _counts_of(totals)
        if rest := counts - self._charged:
            self._charge("rest", totals, rest, is_total=True, is_whole=rest == counts)

    def _is_new(self, message: Json) -> bool:
        about = message.get("__openclaw") or {}
        return about.get("runId") == self._run_id and str(about.get("id")) not in self._seen

    def _report_call(self, key: str, message: Json) -> None:
        if text := _text_of(message):
            report("text", text=text)
        self._charge(key, message, _counts_of(message))
        for block in _blocks_of(message):
            if block.get("type") == "toolCall":
                report("tool_call", id=block.get("id"), name=block.get("name"), input=block.get("arguments"))

    def _charge(
        self, key: str, source: Json, counts: Counter[str], *, is_total: bool = False, is_whole: bool = True
    ) -> None:
        self._charged += counts
        dollars = ((source.get("usage") or {}).get("cost") or {}).get("total") if is_whole else None
        names = {name: source.get(name) or "" for name in ("provider", "model")}
        report("usage", key=key, **names, **counts, dollars=dollars, is_total=is_total)


def _counts_of(source: Json) -> Counter[str]:
    usage = source.get("usage") or {}
    return Counter({ours: int(usage.get(theirs) or 0) for theirs, ours in _UNITS.items()})


def _blocks_of(message: Json) -> list[Json]:
    content = message.get("content") or []
    return [{"type": "text", "text": content}] if isinstance(content, str) else content


def _text_of(message: Json) -> str:
    return "\n".join(block["text"] for block in _blocks_of(message) if block.get("type") == "text")
