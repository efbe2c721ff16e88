"""All that the gateway forwards. Anything else, such as files or batches, could spend without being metered."""

import re
from dataclasses import dataclass

from headcount.base.names import shorten
from headcount.integrations.gateway.refusal import Refusal
from headcount.integrations.gateway.wires.anthropic import Messages
from headcount.integrations.gateway.wires.base import Ask
from headcount.integrations.gateway.wires.gemini import GenerateContent
from headcount.integrations.gateway.wires.openai import ChatCompletions, Responses
from headcount.runtimes.gateway import Provider

_NAME = r"[A-Za-z0-9][A-Za-z0-9._-]{0,199}"
_GOOGLE_MODELS = "/v1(beta|alpha)?/models"

# Those without an Ask cost nothing.
_ROUTES: dict[Provider, dict[str, type[Ask] | None]] = {
    "anthropic": {
        "POST /v1/messages": Messages,
        "POST /v1/messages/count_tokens": None,
        f"GET /v1/models(/{_NAME})?": None,
    },
    "openai": {
        "POST /v1/responses": Responses,
        "POST /v1/chat/completions": ChatCompletions,
        "POST /v1/responses/input_tokens": None,
        f"GET /v1/models(/{_NAME})?": None,
    },
    "google": {
        f"POST {_GOOGLE_MODELS}/(?P<model>{_NAME}):(generateContent|streamGenerateContent)": GenerateContent,
        f"POST {_GOOGLE_MODELS}/{_NAME}:countTokens": None,
        f"GET {_GOOGLE_MODELS}(/{_NAME})?": None,
    },
}


@dataclass(frozen=True)
class Known:
    ask: type[Ask] | None
    model: str | None


def find(provider: Provider, method: str, path: str) -> Known:
    for pattern, ask in _ROUTES[provider].items():
        if found := re.fullmatch(pattern, f"{method} {path}"):
            return Known(ask, found.groupdict().get("model"))
    message = f"{method} {shorten(path, 100)} is not forwarded. This model account takes only {provider}'s model calls."
    raise Refusal(404, "route_not_forwarded", message)
