import re
from collections import Counter

from headcount.domain.budgets.worst_case import Demand
from headcount.integrations.gateway.refusal import bad_request
from headcount.integrations.gateway.wires.base import (
    Ask,
    Json,
    Reading,
    nested,
    part,
    parts,
    stated_number,
    tier_in,
    tokens_in,
)
from headcount.runtimes.pricing import Counts

_OWN_TOOLS = ("function", "custom", "namespace")
_CHAT_LIMITS = ("max_completion_tokens", "max_tokens")
# More than this is refused by many of the models that speak Chat Completions.
_CHAT_ASSUMED_LIMIT = 16_384
_USAGE_CHUNK = re.compile(rb'^data:(?=.*"choices": ?\[\])(?=.*"usage": ?\{)')


class Responses(Ask):
    def read(self) -> Demand:
        body = self.body
        if body.get("background"):
            raise bad_request("A `background` response ends after its request does, so it cannot be metered.")
        self.input.has_unseen = any(body.get(key) for key in ("previous_response_id", "conversation", "prompt"))
        for item in nested(parts(body, "input"), "content", "output"):
            kind = item.get("type")
            if kind in ("input_image", "computer_screenshot"):
                self.input.add_image(item.get("image_url"))
            elif kind in ("input_file", "input_audio", "item_reference") or item.keys() == {"id"}:
                self.input.has_unseen = True
            elif kind == "reasoning" and not item.get("encrypted_content") and item.get("id"):
                # The provider has it stored.
                self.input.has_unseen = True
        self.input.add_built_in_tools(sum(tool.get("type") not in _OWN_TOOLS for tool in parts(body, "tools")))
        return self.demanding(stated_number(body, "max_output_tokens"))

    def lower(self, limit: int, *, at_own_address: bool) -> None:
        self.body["max_output_tokens"] = limit

    def reading(self) -> Reading:
        return _ResponseReading(self.demand.tier)


class _ResponseReading(Reading):
    def read(self, event: Json) -> None:
        kind, response = event.get("type"), part(event, "response") or event
        self.has_output |= str(kind).startswith("response.output")
        self.has_failed |= kind in ("error", "response.failed") or bool(response.get("error"))
        self.model = response.get("model") or self.model
        if (usage := part(response, "usage")) and response.get("status") not in ("queued", "in_progress"):
            self.tier |= tier_in(response)
            self.counts, self.is_final = _counts(usage, "input_tokens", "output_tokens"), True
            self.counts["web_searches"] = sum(
                item.get("type") == "web_search_call" and part(item, "action").get("type", "search") == "search"
                for item in parts(response, "output")
            )


class ChatCompletions(Ask):
    _asks_for_usage = False

    def read(self) -> Demand:
        body = self.body
        for piece in nested(parts(body, "messages"), "content"):
            if piece.get("type") == "image_url":
                self.input.add_image(part(piece, "image_url").get("url"))
            elif piece.get("type") in ("file", "input_audio", "video_url") or piece.get("audio"):
                self.input.has_unseen = True
        if body.get("stream") and part(body, "stream_options").get("include_usage") is not True:
            body["stream_options"] = part(body, "stream_options") | {"include_usage": True}
            self._asks_for_usage = self.is_changed = True
        stated = max(stated_number(body, key) or 0 for key in _CHAT_LIMITS)
        return self.demanding(stated or None, choices=stated_number(body, "n"), assumed=_CHAT_ASSUMED_LIMIT)

    def lower(self, limit: int, *, at_own_address: bool) -> None:
        # OpenAI refuses the older name for some models, and many other servers know only that one.
        keys = [key for key in _CHAT_LIMITS if self.body.get(key)] or [_CHAT_LIMITS[0 if at_own_address else 1]]
        self.body |= {key: min(self.body.get(key) or limit, limit) for key in keys}

    def reading(self) -> Reading:
        return _ChatReading(self.demand.tier)

    @property
    def hidden_event(self) -> re.Pattern[bytes] | None:
        """A program that did not ask for this chunk may take its first choice for granted."""
        return _USAGE_CHUNK if self._asks_for_usage else None


class _ChatReading(Reading):
    def read(self, event: Json) -> None:
        self.has_failed |= bool(event.get("error"))
        self.model = event.get("model") or self.model
        choices = parts(event, "choices")
        self.has_output |= bool(choices)
        # Some servers send a running total with every chunk.
        goes_on = any(_is_unfinished(choice) for choice in choices)
        if usage := part(event, "usage"):
            self.tier |= tier_in(event)
            self.counts, self.is_final = _counts(usage, "prompt_tokens", "completion_tokens"), not goes_on
        elif goes_on:
            self.is_final = False


def _is_unfinished(choice: Json) -> bool:
    return not choice.get("finish_reason") and any(said for key, said in part(choice, "delta").items() if key != "role")


def _counts(usage: Json, input_key: str, output_key: str) -> Counts:
    given, details = tokens_in(usage, input_key), part(usage, f"{input_key}_details")
    read, written = tokens_in(details, "cached_tokens"), tokens_in(details, "cache_write_tokens")
    # Some servers count reasoning only in the total.
    output = max(tokens_in(usage, output_key), tokens_in(usage, "total_tokens") - given)
    return Counter(
        {"input": max(given - read - written, 0), "cache_read": read, "cache_write": written, "output": output}
    )
