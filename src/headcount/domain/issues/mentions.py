"""Who a comment mentions: by link, `[@Name](agent://<id>)`, or as plain `@Name`, in both cases outside code."""

import re
from collections.abc import Iterable
from uuid import UUID

_FENCE = re.compile(r"[ \t>]*(`{3,}(?=[^`]*$)|~{3,})")
_BACKTICKS = re.compile(r"(`+)")
_LINK = re.compile(r"\[[^\[\]\n]{0,300}\]\(agent://([0-9a-f-]{36})[^()\s]{0,200}\)")
# Not inside an e-mail address or a URL.
_AT_SIGN = re.compile(r"(?<![\w/.@\\])@(?=\S)")
# What would make the text a longer word than the name, such as a package's scope or a domain.
_GOES_ON = re.compile(r"\w|[-/.]\w")


def may_mention(text: str) -> bool:
    return "@" in text or "agent://" in text


def find_mentions(text: str, agents: Iterable[tuple[UUID, str, str]]) -> list[UUID]:
    """`agents` are `(id, name, url key)`. The longest name wins, so `@Ada Lovelace` is not also `@Ada`."""
    by_name: dict[str, UUID] = {}
    for agent_id, name, key in agents:
        by_name[key] = by_name[name.casefold()] = agent_id
    by_id = {str(agent_id): agent_id for agent_id in by_name.values()}
    lengths = sorted({len(name) for name in by_name}, reverse=True)

    prose = _without_code(text).casefold()
    found = [by_id[linked] for linked in _LINK.findall(prose) if linked in by_id]
    prose = _LINK.sub(" ", prose)
    for at_sign in _AT_SIGN.finditer(prose):
        start = at_sign.end()
        for length in lengths:
            if (name := prose[start : start + length]) in by_name and not _GOES_ON.match(prose, start + len(name)):
                found.append(by_name[name])
                break
    return list(dict.fromkeys(found))


def _without_code(text: str) -> str:
    kept = []
    open_fence = ""
    for line in text.splitlines():
        fence = _FENCE.match(line)
        if open_fence:
            if fence and fence[1].startswith(open_fence):
                open_fence = ""
        elif fence:
            open_fence = fence[1]
        else:
            kept.append(_without_code_spans(line))
    return "\n".join(kept)


def _without_code_spans(line: str) -> str:
    """A span runs from a run of backticks to the next run of the same length. One with no partner is plain text."""
    parts = _BACKTICKS.split(line)
    last_index = {parts[index]: index for index in range(1, len(parts), 2)}
    kept = [parts[0]]
    opener = ""
    for index in range(1, len(parts), 2):
        if parts[index] == opener:
            opener = ""
        elif not opener and last_index[parts[index]] > index:
            opener = parts[index]
        if not opener:
            kept.append(parts[index + 1])
    return " ".join(kept)
