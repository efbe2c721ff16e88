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
    r"|(invalid|incorrect|missing|no) api.key|api.key not valid|no LLM provider configured",
    "setup_failed": r"model_not_found|model \S+ (does not exist|is not supported|was not found)|unknown model"
    r"|(unexpected|unknown|unrecognized|bad) (argument|option)|model not found|configuration is invalid"
    r"|has no known price",
    "rate_limited": r"rate.limit|too many requests",
    "provider_unavailable": r"overloaded|high demand|service unavailable|connection (error|refused|failed)"
    r"|stream disconnected|fetch failed|ECONN(REFUSED|RESET)|ETIMEDOUT",
}
_WAIT = re.compile(
    r"""(?:(?:try again|retry|resets?) (?:in|after)|retryDelay)[\s:~"\\]*((?:\d{1,9}(?:\.\d{1,30})? ?[a-z]+ ?){1,4})""",
    re.IGNORECASE,
)
_SECONDS = {"ms": 0.001, "s": 1, "m": 60, "h": 3600, "d": 86_400}

# A program may sit out a rate limit for this long. After that its account is better put on hold.
MAX_RETRY_WAIT_SEC = 30
MAX_REFUSALS = 3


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


def wait_in(message: str) -> float | None:
    """The seconds after which a message says to come back, as in "reset after 2h3m" or "try again in ~5 min"."""
    found = _WAIT.search(message)
    parts = re.findall(r"([\d.]+) ?(ms|[smhd])", found[1].lower()) if found else []
    return min(sum(float(number) * _SECONDS[unit] for number, unit in parts), 10**8) or None
