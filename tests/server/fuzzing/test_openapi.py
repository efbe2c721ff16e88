"""Schemathesis over the whole OpenAPI document. `sandboxed.py` is the test itself."""

import os
from pathlib import Path

import pytest

from tests.support import sandbox


@pytest.mark.slow
@pytest.mark.timeout(1200 * max(int(os.environ.get("HEADCOUNT_FUZZ_EXAMPLES", 0)) // 5, 1))
def test_no_generated_request_gets_a_500_or_a_reply_off_its_schema(tmp_path):
    choices = {name: value for name, value in os.environ.items() if name.startswith("HEADCOUNT_FUZZ_")}
    options = ["-q", "-s", "--tb=short", "--show-capture=no", "--timeout=0", "-p", "no:cacheprovider"]
    inner = Path(__file__).resolve().with_name("sandboxed.py")
    assert sandbox.run_python(["-m", "pytest", *options, inner], tmp_path, choices) == 0


def test_the_fuzzer_does_not_start_outside_its_sandbox():
    with pytest.raises(RuntimeError, match="only through"):
        sandbox.require_inside()
