import pytest

from headcount.runtimes.refusals import classify


@pytest.mark.parametrize(
    ("status", "message", "code"),
    [
        (None, "unexpected status 401 Unauthorized", "auth_failed"),
        (None, '429 {"type":"error"}', "rate_limited"),
        (429, "You exceeded your current quota", "quota_exhausted"),
        (None, "HTTP 529: busy", "provider_unavailable"),
        (400, "The prompt has 401 tokens too many", "adapter_failed"),
        (None, "Failed at line 503 of the file", "adapter_failed"),
    ],
)
def test_a_refusal_is_classified_by_its_status_or_else_its_words(status, message, code):
    assert classify(status, message) == code
