import json
import re
from collections.abc import Iterator
from dataclasses import replace
from uuid import uuid4

from tests.support.model_script import Refuse, Request, Say, Tokens, UseTool


class GeminiContent:
    path = r".*/models/([^/:]+):(streamG|g)enerateContent"

    def served(self, tokens: Tokens) -> Tokens:
        return replace(tokens, cache_write=0)

    def parse(self, path: str, headers: dict[str, str], body: dict) -> Request:
        said, results = [], []
        for content in (each for each in body["contents"] if each.get("role") == "user"):
            if answers := [part["functionResponse"] for part in content["parts"] if "functionResponse" in part]:
                results += [json.dumps(answer["response"], ensure_ascii=False) for answer in answers]
            if text := _text(content):
                said.append(text)
                results = []
        tools = [each["name"] for tool in body.get("tools", []) for each in tool.get("functionDeclarations", [])]
        model, system = re.fullmatch(GeminiContent.path, path)[1], _text(body.get("systemInstruction", {}))
        # Here it is the path that asks for a stream.
        body = body | {"stream": ":stream" in path}
        return Request(model, system, "\n".join(said), said[-1], results, tools, headers, body)

    def error(self, refusal: Refuse) -> dict:
        kind = {401: "UNAUTHENTICATED", 429: "RESOURCE_EXHAUSTED"}.get(refusal.status, "UNKNOWN")
        return {"error": {"code": refusal.status, "message": refusal.message, "status": kind, **refusal.details}}

    def whole(self, request: Request, reply: Say | UseTool) -> dict:
        parts = [{"text": reply.text}] if reply.text else []
        if isinstance(reply, UseTool):
            parts.append({"functionCall": {"name": reply.name, "args": reply.input}})
        tokens, thoughts = reply.tokens, reply.tokens.output // 4
        return {
            "responseId": uuid4().hex,
            "modelVersion": request.model,
            "candidates": [{"content": {"role": "model", "parts": parts}, "finishReason": "STOP"}],
            "usageMetadata": {
                "promptTokenCount": tokens.input + tokens.cache_read,
                "cachedContentTokenCount": tokens.cache_read,
                "candidatesTokenCount": tokens.output - thoughts,
                "thoughtsTokenCount": thoughts,
                "totalTokenCount": tokens.input + tokens.cache_read + tokens.output,
            },
        }

    def stream(self, request: Request, reply: Say | UseTool) -> Iterator[dict]:
        half = len(reply.text) // 2
        if half:
            yield {"candidates": [{"content": {"role": "model", "parts": [{"text": reply.text[:half]}]}}]}
        yield GeminiContent.whole(self, request, replace(reply, text=reply.text[half:]))


class CodeAssist(GeminiContent):
    """The same in an envelope, for those who sign in with Google."""

    path = r"/v1internal:(streamG|g)enerateContent"

    def parse(self, path: str, headers: dict[str, str], body: dict) -> Request:
        return super().parse(path.replace("v1internal", f"models/{body['model']}"), headers, body["request"])

    def whole(self, request: Request, reply: Say | UseTool) -> dict:
        return {"response": super().whole(request, reply)}

    def stream(self, request: Request, reply: Say | UseTool) -> Iterator[dict]:
        return ({"response": event} for event in super().stream(request, reply))


def _text(content: dict) -> str:
    return "\n".join(part["text"] for part in content.get("parts", []) if "text" in part)
