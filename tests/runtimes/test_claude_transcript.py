"""Output that the pinned program cannot be made to print against the model server."""

import json

import pytest

from headcount.runtimes.claude.meter import plain_name
from headcount.runtimes.claude.transcript import ClaudeTranscript
from headcount.runtimes.contract import Output, Text, ToolCall, Usage
from headcount.runtimes.json_lines import MAX_LINE_CHARS, MAX_TEXT_CHARS
from headcount.runtimes.stream import Notes
from headcount.runtimes.supervisor.protocol import Exit
from tests.runtimes.harness import Events

SONNET = "claude-sonnet-4-5"
EXITED = Exit("exited", 0)


def read(*lines, ending=EXITED, chunk_size=7):
    text = "".join((line if isinstance(line, str) else json.dumps(line)) + "\n" for line in lines)
    transcript, events = ClaudeTranscript(Notes()), Events()
    for start in range(0, len(text), chunk_size):
        events += transcript.read(Output(start, "2026-01-01T00:00:00.000Z", "stdout", text[start : start + chunk_size]))
    return Events(events + transcript.close(ending))


def answer(*content, model=SONNET, **usage):
    return {"type": "assistant", "message": {"id": "m1", "model": model, "content": content, "usage": usage}}


def text(words):
    return {"type": "text", "text": words}


def result(**totals):
    usage = {"modelUsage": totals, "model_usage_since_last_result": totals}
    return {"type": "result", "subtype": "success", "is_error": False, "result": "Done."} | usage


def costs(events):
    return [usage.cost_micros for usage in events.of(Usage)]


def test_exit_0_without_a_result_is_not_a_success():
    assert read(answer(text("Hello."))).outcome.error_code == "adapter_failed"


def test_a_failing_exit_after_a_result_is_not_a_success():
    assert read(result(), ending=Exit("exited", 1)).outcome.status == "failed"


def test_lines_of_no_known_shape_are_passed_over():
    noise = ["warning: old", "[]", "[" * 100_000, {"type": "new"}, {"type": "assistant", "message": 5}]
    assert read(*noise, result(), chunk_size=999).outcome.status == "succeeded"


def test_escapes_that_the_database_refuses_are_replaced_and_no_others():
    events = read(answer(text("\0 \ud83d 😀 \\u0000 \udc00")))
    assert events.of(Text) == [Text("\ufffd \ufffd 😀 \\u0000 \ufffd")]


def test_long_values_are_clipped_and_an_endless_line_is_dropped():
    long = "x" * (MAX_TEXT_CHARS + 1)
    call = {"type": "tool_use", "id": "t", "name": "Write", "input": {"content": long}}
    events = read(answer(text("x" * (MAX_LINE_CHARS + 2_000_000))), answer(text(long), call), chunk_size=1_000_000)
    assert [len(event.text) for event in events.of(Text)] == [MAX_TEXT_CHARS]
    assert len(events.of(ToolCall)[0].input["clipped"]) == MAX_TEXT_CHARS


def test_a_call_cut_off_in_mid_stream_is_charged_for_its_input():
    message = answer(input_tokens=1000, output_tokens=1)["message"]
    opening = {"type": "stream_event", "event": {"type": "message_start", "message": message}}
    assert costs(read(opening, ending=Exit("cancelled"))) == [3015]


def test_hour_long_cache_writes_and_web_searches_have_their_own_prices():
    usage = {
        "cache_creation_input_tokens": 1100,
        "cache_creation": {"ephemeral_1h_input_tokens": 1000},
        "server_tool_use": {"web_search_requests": 1},
    }
    total = {"cacheCreationInputTokens": 1100, "cacheCreationEphemeral1hInputTokens": 1000, "webSearchRequests": 1}
    assert costs(read(answer(**usage))) == costs(read(result(**{SONNET: total}))) == [375 + 6000 + 10_000]


def test_many_unseen_calls_are_not_priced_as_one_long_prompt():
    assert costs(read(answer(input_tokens=1_000_000))) == [6_000_000]
    assert costs(read(result(**{SONNET: {"inputTokens": 1_000_000}}))) == [3_000_000]


def test_a_model_that_answers_under_another_name_is_not_charged_twice():
    totals = {"team-default": {"inputTokens": 1000, "costUSD": 0.003, "costBasis": "list"}}
    events = read(answer(input_tokens=1000), result(**totals, **{"claude-haiku-4-5": {"inputTokens": 10}}))
    assert [(usage.model, usage.cost_micros) for usage in events.of(Usage)] == [
        (SONNET, 3000),
        ("claude-haiku-4-5", 10),
    ]


@pytest.mark.parametrize(("basis", "expected"), [("list", [None, 1815]), ("unknown", [None])])
def test_an_unlisted_model_costs_what_the_program_says_unless_that_is_a_guess(basis, expected):
    total = {"inputTokens": 100, "costUSD": 0.0018150000000000002, "costBasis": basis}
    assert costs(read(answer(model="unlisted", input_tokens=100), result(unlisted=total))) == expected


@pytest.mark.parametrize(
    "name",
    [SONNET, f"{SONNET}-20250929", f"{SONNET}[1m]", f"{SONNET}@20250929", f"us.anthropic.{SONNET}-20250929-v1:0"],
)
def test_a_model_has_one_name(name):
    assert plain_name(name) == SONNET
