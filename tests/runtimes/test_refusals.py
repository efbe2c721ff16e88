import pytest

from headcount.runtimes.refusals import classify, wait_in


@pytest.mark.parametrize(
    ("status", "message", "code"),
    [
        (None, "unexpected status 401 Unauthorized", "auth_failed"),
        (None, '429 {"type":"error"}', "rate_limited"),
        (429, "You exceeded your current quota", "quota_exhausted"),
        (None, "HTTP 529: busy", "provider_unavailable"),
        (None, "Configuration is invalid at /home/ada/opencode.json", "setup_failed"),
        (None, "node: bad option: --mode", "setup_failed"),
        (400, "The prompt has 401 tokens too many", "adapter_failed"),
        (None, "Failed at line 503 of the file", "adapter_failed"),
    ],
)
def test_a_refusal_is_classified_by_its_status_or_else_its_words(status, message, code):
    assert classify(status, message) == code


@pytest.mark.parametrize(
    ("message", "seconds"),
    [
        ("Your quota will reset after 2h3m4s.", 7384),
        ("Try again in ~5 min.", 300),
        ("It will reset in 1 day 2 hours. To continue", 93_600),
        ("Please retry in 250ms", 0.25),
        ('{"retryDelay":"41.5s"}', 41.5),
        ("Try again in a while, or after 5 attempts.", None),
    ],
)
def test_a_stated_wait_is_found(message, seconds):
    assert wait_in(message) == seconds
