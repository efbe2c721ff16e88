import json
from collections.abc import Iterator
from dataclasses import replace
from uuid import uuid4

from tests.support.model_script import Refuse, Request, Say, Tokens, UseTool


class ChatCompletions:
    path = r".*/chat/completions"

    def served(self, tokens: Tokens) -> Tokens:
        return replace(tokens, cache_write=0)

    def parse(self, path: str, headers: dict[str, str], body: dict) -> Request:
        system, said, results = [], [], []
        for message in body["messages"]:
            if message["role"] in ("system", "developer"):
                system.append(_text(message["content"]))
            elif message["role"] == "user":
                said.append(_text(message["content"]))
                results = []
            elif message["role"] == "tool":
                results.append(_text(message["content"]))
        tools = [tool["function"]["name"] for tool in body.get("tools", [])]
        return Request(body["model"], "\n".join(system), "\n".join(said), said[-1], results, tools, headers, body)

    def error(self, refusal: Refuse) -> dict:
        kind = {401: "invalid_api_key", 429: "rate_limit_exceeded"}.get(refusal.status, "server_error")
        return {"error": {"message": refusal.message, "type": kind, "code": kind, **refusal.details}}

    def whole(self, request: Request, reply: Say | UseTool) -> dict:
        message = {"role": "assistant", "content": reply.text or None}
        if isinstance(reply, UseTool):
            function = {"name": reply.name, "arguments": json.dumps(reply.input)}
            message["tool_calls"] = [
                {"index": 0, "id": f"call_{uuid4().hex}", "type": "function", "function": function}
            ]
        tokens = reply.tokens
        usage = {
            "prompt_tokens": tokens.input + tokens.cache_read,
            "prompt_tokens_details": {"cached_tokens": tokens.cache_read},
            "completion_tokens": tokens.output,
            "completion_tokens_details": {"reasoning_tokens": tokens.output // 4},
            "total_tokens": tokens.input + tokens.cache_read + tokens.output,
        }
        choice = {"index": 0, "message": message, "finish_reason": "tool_calls" if "tool_calls" in message else "stop"}
        about = {"id": f"chatcmpl-{uuid4().hex}", "object": "chat.completion", "created": 0, "model": request.model}
        return about | {"choices": [choice], "usage": usage}

    def stream(self, request: Request, reply: Say | UseTool) -> Iterator[dict]:
        whole = self.whole(request, reply)
        (choice,), half = whole["choices"], len(reply.text) // 2
        chunk = whole | {"object": "chat.completion.chunk", "usage": None}
        for delta in ({"role": "assistant", "content": reply.text[:half]}, {"content": reply.text[half:]}):
            yield chunk | {"choices": [{"index": 0, "delta": delta, "finish_reason": None}]}
        calls = {"tool_calls": choice["message"].get("tool_calls")}
        yield chunk | {"choices": [{"index": 0, "delta": calls, "finish_reason": choice["finish_reason"]}]}
        yield chunk | {"choices": [], "usage": whole["usage"]}


def _text(content: str | list[dict]) -> str:
    return content if isinstance(content, str) else "\n".join(part.get("text", "") for part in content)
