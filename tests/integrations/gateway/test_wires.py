"""Worst cases and figures, for shapes of request and reply that the scripted server does not produce."""

import json
from collections import Counter

import pytest
from hypothesis import given, seed
from hypothesis import strategies as st

from headcount.integrations.gateway.meter import Meter
from headcount.integrations.gateway.refusal import Refusal
from headcount.integrations.gateway.wires.anthropic import Messages
from headcount.integrations.gateway.wires.base import TOKENS_PER_IMAGE
from headcount.integrations.gateway.wires.gemini import GenerateContent
from headcount.integrations.gateway.wires.openai import ChatCompletions, Responses

PIXELS = "A" * 500_000
IMAGE = {"type": "image", "source": {"type": "base64", "data": PIXELS}}


def ask(kind, **body):
    return kind(json.dumps({"model": "m", **body}).encode())


def saying(*parts):
    return [{"role": "user", "content": list(parts)}]


def read(kind, text, piece=10**9, **body):
    request = ask(kind, **body)
    meter, raw = Meter(request.reading(), request.hidden_event), text.encode()
    shown = b"".join(meter.feed(raw[at : at + piece]) for at in range(0, len(raw), piece)) + meter.close()
    return meter.served(was_cut=False), shown.decode()


def stream(*events, end="\n"):
    return "".join(f"event: e{end}data: {json.dumps(event, ensure_ascii=False)}{end}{end}" for event in events)


@pytest.mark.parametrize(
    ("kind", "body"),
    [
        (Messages, {"messages": saying({"type": "tool_result", "content": [IMAGE]})}),
        (
            Responses,
            {"input": [{"type": "function_call_output", "output": [{"type": "input_image", "image_url": PIXELS}]}]},
        ),
        (ChatCompletions, {"messages": saying({"type": "image_url", "image_url": {"url": PIXELS}})}),
        (GenerateContent, {"contents": {"parts": {"inline_data": {"mime_type": "image/png", "data": PIXELS}}}}),
    ],
)
def test_an_image_counts_as_an_image_and_not_as_its_bytes(kind, body):
    assert TOKENS_PER_IMAGE < ask(kind, **body).demand.input_tokens < TOKENS_PER_IMAGE + 2000


def test_the_provider_is_sent_what_was_read():
    twice = Messages(rb'{"model": "m", "max_tokens": 9000, "max_tokens": 1, "a": {"ttl": "\u0031h"}, "b": "\ud83d"}')
    assert twice.encoded() == rb'{"model":"m","max_tokens":1,"a":{"ttl":"1h"},"b":"\ud83d"}'
    assert (twice.demand.output_limit, twice.demand.caches_for_an_hour) == (1, True)


def test_text_that_looks_like_an_image_counts_as_text():
    assert ask(Messages, messages=saying({"type": "tool_use", "input": IMAGE})).demand.input_tokens > len(PIXELS)


@pytest.mark.parametrize(
    ("kind", "body"),
    [
        (Messages, {"messages": saying({"type": "document", "source": {"type": "file", "file_id": "f"}})}),
        (Responses, {"previous_response_id": "r"}),
        (Responses, {"input": [{"id": "msg_1"}]}),
        (ChatCompletions, {"messages": saying({"type": "file", "file": {}})}),
        (GenerateContent, {"cached_content": "c"}),
        (GenerateContent, {"contents": [{"parts": [{"fileData": {"fileUri": "u"}}]}]}),
    ],
)
def test_input_that_is_only_named_may_fill_the_context(kind, body):
    assert (ask(kind, **body).demand.has_unseen_input, ask(kind).demand.has_unseen_input) == (True, False)


def test_limits_are_read_and_lowered_in_every_spelling():
    gemini = ask(GenerateContent, generation_config={"max_output_tokens": 9000, "candidateCount": 3})
    gemini.lower(600, at_own_address=True)
    assert (gemini.demand.choices, gemini.body["generation_config"]["max_output_tokens"]) == (3, 600)

    both, unstated = ask(ChatCompletions, max_tokens=9000, max_completion_tokens=100), ask(ChatCompletions)
    for chat in (both, unstated):
        chat.lower(600, at_own_address=True)
    assert (both.demand.output_limit, both.body["max_tokens"], both.body["max_completion_tokens"]) == (9000, 600, 100)
    assert unstated.body == {"model": "m", "max_completion_tokens": 600}

    for kind, body in (
        (Responses, {"background": True}),
        (GenerateContent, {"generationConfig": {}, "generation_config": {}}),
    ):
        with pytest.raises(Refusal):
            ask(kind, **body)


@pytest.mark.parametrize("piece", [1, 7, 10**9])
@pytest.mark.parametrize("end", ["\n", "\r\n"])
def test_a_stream_reads_the_same_however_it_is_divided(piece, end):
    opening = {"input_tokens": 5, "cache_creation_input_tokens": 9, "cache_creation": {"ephemeral_1h_input_tokens": 4}}
    closing = {"input_tokens": None, "output_tokens": 7, "server_tool_use": {"web_search_requests": 2}, "speed": "fast"}
    start = {"type": "message_start", "message": {"model": "dated", "usage": opening}}
    text = stream(
        start, {"type": "content_block_delta", "text": "né"}, {"type": "message_delta", "usage": closing}, end=end
    )
    served, shown = read(Messages, text, piece)
    assert served.counts == Counter(input=5, cache_write=9, cache_write_1h=4, output=7, web_searches=2)
    assert (served.model, served.tier, served.doubt, shown) == ("dated", {"speed": "fast"}, None, text)

    usage = {"choices": [], "usage": {"prompt_tokens": 5, "completion_tokens": 1, "total_tokens": 9}}
    text = stream({"choices": [{"delta": {"content": "né"}}]}, usage, end=end) + "data: [DONE]"
    served, shown = read(ChatCompletions, text, piece, stream=True)
    assert (served.counts, served.doubt) == (Counter(input=5, output=4), None)
    assert shown == text.replace(f"data: {json.dumps(usage)}{end}", "")


def test_only_figures_that_are_final_and_sound_are_believed():
    failed = {"type": "response.failed", "response": {"status": "failed", "usage": None}}
    refused, _ = read(Responses, stream({"type": "response.created", "response": {}}, failed))
    assert (refused.counts.total(), refused.doubt) == (0, None)

    so_far = {"candidates": [{"content": {}}], "usageMetadata": {"promptTokenCount": 5}}
    for kind, text in [
        (Responses, stream({"type": "response.output_text.delta"}, failed)),
        (GenerateContent, json.dumps([so_far, so_far])),
        (ChatCompletions, json.dumps({"choices": [{"finish_reason": "stop"}], "usage": {"prompt_tokens": 0}})),
        (Messages, json.dumps({"usage": {"input_tokens": 5, "output_tokens": -1}})),
        (Messages, "<html>"),
    ]:
        assert read(kind, text)[0].doubt, text


KEYS = "type usage usageMetadata message response choices candidates delta content messages input contents parts source"
KEYS += " tools thinking max_tokens n stream stream_options generationConfig input_tokens iterations output model"
ANY_JSON = st.recursive(
    st.none()
    | st.booleans()
    | st.integers()
    | st.floats()
    | st.sampled_from(["image", "document", "error", "enabled"]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(KEYS.split()), inner, max_size=4),
    max_leaves=12,
)


@seed(7)
@given(st.dictionaries(st.sampled_from(KEYS.split()), ANY_JSON, max_size=5))
def test_any_json_is_metered_or_refused(value):
    for kind in (Messages, Responses, ChatCompletions, GenerateContent):
        assert min(read(kind, stream(value))[0].counts.values(), default=0) >= 0
        try:
            request = ask(kind, **value | {"model": "m"})
        except Refusal:
            continue
        request.lower(request.demand.least_limit, at_own_address=False)
        assert kind(json.dumps(request.body).encode()).demand.output_limit <= request.demand.least_limit
