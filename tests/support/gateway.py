"""Calling a scripted model through the gateway, as an agent's program would."""

from dataclasses import dataclass

from tests.support.model_script import GEMINI_MODEL, MODEL, OPENAI_MODEL
from tests.support.secrets import store_secret

KEY = "sk-the-providers-own-key"
TOKENS = ("inputTokens", "cachedInputTokens", "cacheWriteTokens", "outputTokens")


@dataclass(frozen=True)
class Wire:
    provider: str
    address_variable: str
    key_variable: str
    key_header: str

    def request(self, text, limit, stream):
        raise NotImplementedError

    def credentials(self, key):
        return {self.key_header: f"Bearer {key}" if self.key_header == "authorization" else key}

    def build(self, http, env, text="Hello", *, limit=1000, stream=True, **more):
        path, body = self.request(text, limit, stream)
        body = {key: value for key, value in (body | more).items() if value is not None}
        url, headers = env[self.address_variable] + path, self.credentials(env[self.key_variable])
        return http.build_request("POST", url, json=body, headers=headers)

    async def call(self, run, *args, **options):
        return await run.api.http.send(self.build(run.api.http, run.env, *args, **options))

    async def open(self, run, *args, **options):
        return await run.api.http.send(self.build(run.api.http, run.env, *args, **options), stream=True)


class _Messages(Wire):
    def request(self, text, limit, stream):
        return "/v1/messages", {"model": MODEL, "max_tokens": limit, "stream": stream, "messages": _said(text)}


class _Responses(Wire):
    def request(self, text, limit, stream):
        return "/responses", {"model": OPENAI_MODEL, "max_output_tokens": limit, "stream": stream, "input": _said(text)}


class _Chat(Wire):
    def request(self, text, limit, stream):
        return "/chat/completions", {
            "model": OPENAI_MODEL,
            "max_tokens": limit,
            "stream": stream,
            "messages": _said(text),
        }


class _Gemini(Wire):
    def request(self, text, limit, stream):
        action = "streamGenerateContent?alt=sse" if stream else "generateContent"
        body = {"contents": [{"role": "user", "parts": [{"text": text}]}]}
        return f"/v1beta/models/{GEMINI_MODEL}:{action}", body | {
            "generationConfig": limit and {"maxOutputTokens": limit}
        }


MESSAGES = _Messages("anthropic", "ANTHROPIC_BASE_URL", "ANTHROPIC_API_KEY", "x-api-key")
RESPONSES = _Responses("openai", "OPENAI_BASE_URL", "OPENAI_API_KEY", "authorization")
CHAT = _Chat("openai", "OPENAI_BASE_URL", "OPENAI_API_KEY", "authorization")
GEMINI = _Gemini("google", "GOOGLE_GEMINI_BASE_URL", "GEMINI_API_KEY", "x-goog-api-key")
WIRES = {"messages": MESSAGES, "responses": RESPONSES, "chat": CHAT, "gemini": GEMINI}


def _said(text):
    return [{"role": "user", "content": text}]


async def model_account(company, model, provider="anthropic"):
    secret = await store_secret(company, f"{provider} key", f"{KEY}\n")
    fields = {"name": provider.title(), "provider": provider, "baseUrl": model.url, "secretId": secret["id"]}
    return await company.board.post(f"{company.path}/model-accounts", **fields)


async def caller(company, account, name="Ada", **fields):
    """A running puppet with the account."""
    agent = await company.agent(name, adapterConfig={"modelAccountId": account["id"]}, **fields)
    return await agent.start()


async def ledger(company, **filters):
    """Oldest first."""
    return (await company.board.get(f"{company.path}/cost-events", limit=1000, **filters))[::-1]


def as_entered(entries):
    return sorted((*(entry[name] for name in TOKENS), entry["costMicros"]) for entry in entries)


def as_served(model):
    return sorted((*vars(call.tokens).values(), call.cost_micros) for call in model.calls)
