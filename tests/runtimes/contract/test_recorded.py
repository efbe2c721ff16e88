"""The slow programs' real output, read again by their adapters."""

import pytest

from headcount.engine.transcript import Transcript
from headcount.runtimes.contract import Usage
from headcount.runtimes.registry import ADAPTERS
from tests.runtimes.contract import recordings
from tests.runtimes.contract.rig import TOKENS
from tests.runtimes.contract.runtime import runtimes
from tests.runtimes.harness import Run

FIELDS = ("input_tokens", "cached_input_tokens", "cache_write_tokens", "output_tokens")
FILES = sorted(recordings.FOLDER.glob("*/*.json"))


def test_every_slow_runtime_has_recordings():
    assert {file.parent.name for file in FILES} == {name for name, kind in runtimes().items() if kind.slow}


@pytest.mark.parametrize("file", FILES, ids=lambda file: f"{file.parent.name}/{file.stem}")
async def test_a_recorded_run_reads_as_it_did(file, tmp_path):
    adapter_type, expected = recordings.restore(file, tmp_path)
    events = await Run(ADAPTERS[adapter_type], tmp_path).finish()

    assert (events.outcome.status, events.outcome.error_code) == (expected["status"], expected["errorCode"])
    transcript = Transcript()
    assert [entry.event_type for entry in transcript.read(events)] == expected["events"]
    assert (transcript.session_change and transcript.session_change.session.id) == expected["sessionId"]
    charges = {usage.key: usage for usage in events.of(Usage)}.values()
    assert sum(usage.cost_micros or 0 for usage in charges) == expected["costMicros"]
    tokens = [sum(getattr(usage, field) for usage in charges) for field in FIELDS]
    assert tokens == [(expected["usage"] or {}).get(name, 0) for name in TOKENS]
