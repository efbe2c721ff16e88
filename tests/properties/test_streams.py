"""What programs print and what providers send."""

import json
from unittest.mock import patch

import msgspec
import pytest
from hypothesis import example
from hypothesis import strategies as st
from msgspec import inspect

from headcount.integrations.gateway.meter import Meter
from headcount.integrations.gateway.wires.openai import ChatCompletions
from headcount.runtimes import json_lines, refusals
from headcount.runtimes.bridge.reports import Report
from headcount.runtimes.claude import stream as claude
from headcount.runtimes.claude.transcript import ClaudeTranscript
from headcount.runtimes.codex.transcript import CodexTranscript
from headcount.runtimes.contract import Outcome, Output, Text, Usage
from headcount.runtimes.cursor.transcript import CursorTranscript
from headcount.runtimes.gemini.transcript import GeminiTranscript
from headcount.runtimes.opencode.transcript import OpenCodeTranscript
from headcount.runtimes.pi.transcript import PiTranscript
from headcount.runtimes.stream import Notes, StreamTranscript
from headcount.runtimes.supervisor.protocol import Exit
from tests.properties.strategies import CUTS, JSON, assert_storable, for_all, made_of, pieces

LINE_TYPES = {
    ClaudeTranscript: claude.Line,
    StreamTranscript: Report,
    **{
        kind: kind.line_type
        for kind in (CodexTranscript, CursorTranscript, GeminiTranscript, OpenCodeTranscript, PiTranscript)
    },
}
# What the readers look for in fields that are typed as any text.
WORDS = st.sampled_from(
    """init api_retry success error text tool_use tool_result message_start message_delta message_stop rejected
    started completed assistant agent_message command_execution mcp_tool_call file_change toolCall aborted
    claude-sonnet-4-5 gpt-5 anthropic openai 429 \0 \ud800""".split()  # noqa: SIM905
) | st.sampled_from(["", "rate limit, try again in 999999999d"])
NUMBERS = st.sampled_from([0, 1, 401, 429, 10**9, 10**12, -1, 10**18])


def json_of(kind):
    """JSON that mostly fits one of msgspec's types."""
    match kind:
        case inspect.Metadata():
            return json_of(kind.type)
        case inspect.UnionType():
            return st.one_of([json_of(each) for each in kind.types])
        case inspect.StructType():
            tag = {kind.tag_field: st.just(kind.tag)} if kind.tag else {}
            fields = {each.encode_name: json_of(each.type) for each in kind.fields}
            required = {each.encode_name: fields[each.encode_name] for each in kind.fields if each.required}
            return st.fixed_dictionaries(tag | fields) | st.fixed_dictionaries(tag | required)
        case inspect.ListType():
            return st.lists(json_of(kind.item_type), max_size=2)
        case inspect.DictType():
            return st.dictionaries(WORDS, json_of(kind.value_type), max_size=2)
        case inspect.IntType() | inspect.FloatType():
            return NUMBERS.filter(lambda number: kind.le is None or 0 <= number <= kind.le)
        case inspect.DecimalType():
            return st.sampled_from([0, 0.25, -1, 1e30, "NaN", "Infinity"])
        case inspect.LiteralType():
            return st.sampled_from(kind.values)
    return {inspect.StrType: WORDS, inspect.BoolType: st.booleans(), inspect.NoneType: st.none()}.get(type(kind), JSON)


def events_of(kind, chunks, ending):
    transcript = kind(Notes())
    outputs = (Output(number, "2031-03-14T09:00:00Z", "stdout", chunk) for number, chunk in enumerate(chunks))
    return [*(event for output in outputs for event in transcript.read(output)), *transcript.close(ending)]


def lines_of(chunks):
    lines = json_lines.JsonLines(msgspec.json.Decoder())
    return [value for chunk in chunks for value in lines.feed(chunk)]


@for_all(st.lists(JSON, max_size=4), CUTS, examples=40)
def test_json_lines_give_what_was_printed_however_it_arrives(values, cuts):
    assert lines_of(pieces("".join(f"not JSON\n{json.dumps(each)}\n" for each in values), cuts)) == values


@for_all(made_of("\\", "u0000", "ud83d", "\\ude00", "\\uD83D", "a"), examples=60)
def test_any_escapes_in_a_line_are_storable(text):
    assert_storable(lines_of([f'"{text}"\n']))


@for_all(st.lists(st.text("12", min_size=1, max_size=15), max_size=4), CUTS, examples=60)
def test_a_line_that_is_too_long_is_left_out_whole(lines, cuts):
    with patch.object(json_lines, "MAX_LINE_CHARS", 6):
        read = lines_of(pieces("".join(f"{line}\n" for line in lines), cuts))
    assert read == [int(line) for line in lines if len(line) <= 6]


@pytest.mark.slow
@pytest.mark.parametrize("kind", LINE_TYPES)
def test_any_output_gives_storable_events_and_one_outcome_however_it_arrives(kind):
    endings = st.sampled_from([Exit("exited", 0), Exit("exited", 1), Exit("concluded"), Exit("cancelled")])

    @for_all(st.lists(json_of(inspect.type_info(LINE_TYPES[kind])), max_size=5), CUTS, endings, examples=200)
    def check(lines, cuts, ending):
        text = "".join(f"{json.dumps(line)}\n" for line in lines)
        events = events_of(kind, [text], ending)
        assert events_of(kind, pieces(text, cuts), ending) == events
        assert [each for each in events if isinstance(each, Outcome)] == events[-1:]
        assert_storable(msgspec.to_builtins(events))
        for charge in (each for each in events if isinstance(each, Usage)):
            figures = (charge.input_tokens, charge.cached_input_tokens, charge.output_tokens, charge.cost_micros or 0)
            assert all(0 <= figure < 2**63 for figure in figures)

    check()


@pytest.mark.parametrize("dollars", ["NaN", "Infinity", 1e30, -1])
def test_a_cost_that_makes_no_sense_is_unknown(dollars):
    ours = {"type": "headcount.usage", "key": "1", "provider": "p", "model": "new", "input": 1, "dollars": dollars}
    totals = {"new": {"inputTokens": 1, "costUSD": dollars, "costBasis": "list"}}
    claudes = {"type": "result", "subtype": "success", "is_error": False, "modelUsage": totals}
    claudes["model_usage_since_last_result"] = totals
    for kind, line in ((StreamTranscript, ours), (ClaudeTranscript, claudes)):
        events = events_of(kind, [f"{json.dumps(line)}\n"], Exit("exited", 0))
        assert {each.cost_micros for each in events if isinstance(each, Usage)} == {None}


def test_the_line_after_a_fresh_start_is_not_lost_when_it_arrives_in_two():
    chunks = ['{"type": "headcount.fresh_start"}\n{"type": "headcount.te', 'xt", "text": "Hello"}\n']
    assert Text("Hello") in events_of(StreamTranscript, chunks, Exit("exited", 0))


@pytest.mark.slow
@pytest.mark.parametrize("depth", [100, 400, 900, 100_000])
def test_a_tool_s_input_of_any_depth_can_be_stored_or_is_left_out(depth):
    line = '{"type": "headcount.tool_call", "id": "1", "name": "t", "input": %s}\n' % ("[" * depth + "]" * depth)
    assert msgspec.json.encode(events_of(StreamTranscript, [line], Exit("exited", 0)))


@for_all(made_of("retry in ", "resets after ", "1", ".", "5", " ", "ms", "h", "min", "٣", "9" * 9), examples=60)
def test_any_wait_in_a_refusal_is_one_that_a_clock_can_add(message):
    assert 0 < (refusals.wait_in(message) or 1) <= 10**8


@for_all(
    st.integers(1, 10**6), st.sampled_from(["\n", "\r\n"]), made_of("é", "data:", "\n", '"usage":'), CUTS, examples=40
)
@example(1, "\n", "", [1])
def test_a_provider_s_stream_is_charged_and_shown_alike_however_it_arrives(tokens, end, said, cuts):
    def read(chunks):
        request = ChatCompletions(b'{"model": "m", "stream": true}')
        meter = Meter(request.reading(), request.hidden_event)
        shown = b"".join(map(meter.feed, chunks)) + meter.close()
        return meter.served(was_cut=False), shown

    events = [{"choices": [{"delta": {"content": said}}]}, {"choices": [], "usage": {"completion_tokens": tokens}}]
    raw = (end + "".join(f"data: {json.dumps(each, ensure_ascii=False)}{end}{end}" for each in events)).encode()
    served, shown = read(pieces(raw, cuts))
    assert (served, shown) == read([raw])
    assert served.counts["output"] == tokens
