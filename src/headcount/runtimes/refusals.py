"""What a provider's refusal means for a run, from its status or, where a program gives none, from its words."""

import re

from headcount.runtimes.contract import ErrorCode

_BY_STATUS: dict[int | None, ErrorCode] = {
    401: "auth_failed",
    402: "quota_exhausted",
    403: "auth_failed",
    429: "rate_limited",
}
_STATUS = re.compile(r"""(?:^|\b(?:status|HTTP|code|error)\b[\s:="'\\(]*)([45]\d\d)\b""", re.IGNORECASE)
# Providers send these as a 429 or a 400, but waiting a moment does not help.
_SPENT = re.compile(
    r"insufficient.(quota|credits|balance|funds)|usage.limit|credit balance|out of credits|quota.exceeded\. check"
    r"|exceeded your current quota|exhausted your (daily quota|capacity)|payment required",
    re.IGNORECASE,
)
_BY_WORDS: dict[ErrorCode, str] = {
    "auth_failed": r"not (logged|signed) in|unauthori[sz]ed|authentication (required|failed)|refresh token"
    r"|(invalid|incorrect|missing|no) api.key|api.key not valid",
    "rate_limited": r"rate.limit|too many requests",
    "provider_unavailable": r"overloaded|high demand|service unavailable|connection (error|refused|failed)"
    r"|stream disconnected|fetch failed|ECONN(REFUSED|RESET)|ETIMEDOUT",
}


def classify(http_status: int | None, message: str = "") -> ErrorCode:
    if _SPENT.search(message):
        return "quota_exhausted"
    status = http_status or status_in(message)
    if status and status >= 500:
        return "provider_unavailable"
    by_words = (code for code, words in _BY_WORDS.items() if re.search(words, message, re.IGNORECASE))
    return _BY_STATUS.get(status) or next(by_words, "adapter_failed")


def status_in(message: str) -> int | None:
    return int(found[1]) if (found := _STATUS.search(message)) else None
