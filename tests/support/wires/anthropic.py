import json
from collections.abc import Iterator
from uuid import uuid4

from tests.support.model_script import MODEL, Refuse, Request, Say, Tokens, UseTool


class AnthropicMessages:
    path = r"/v1/messages"

    def served(self, tokens: Tokens) -> Tokens:
        return tokens

    def parse(self, path: str, headers: dict[str, str], body: dict) -> Request:
        said, prompt, results = [], [], []
        for message in body["messages"]:
            if message["role"] != "user":
                continue
            blocks = self._blocks(message["content"])
            text = self._text(blocks)
            said.append(text)
            results += [self._result(block) for block in blocks if block["type"] == "tool_result"]
            if self._has_prompt(blocks):
                prompt, results = [text], []
        tools = [tool["name"] for tool in body.get("tools", [])]
        system = self._text(body.get("system", ""))
        return Request(body["model"], system, "\n".join(said), "".join(prompt), results, tools, headers, body)

    def error(self, refusal: Refuse) -> dict:
        kinds = {
            400: "invalid_request_error",
            401: "authentication_error",
            402: "billing_error",
            403: "permission_error",
            404: "not_found_error",
            429: "rate_limit_error",
            529: "overloaded_error",
        }
        return {"type": "error", "error": {"type": kinds.get(refusal.status, "api_error"), "message": refusal.message}}

    def whole(self, request: Request, reply: Say | UseTool) -> dict:
        content = [{"type": "text", "text": reply.text}] if reply.text else []
        if isinstance(reply, UseTool):
            content.append({"type": "tool_use", "id": f"toolu_{uuid4().hex}", "name": reply.name, "input": reply.input})
        return {
            "id": f"msg_{uuid4().hex}",
            "type": "message",
            "role": "assistant",
            # Like the real service, it answers an alias with the dated name.
            "model": f"{MODEL}-20250929" if request.model == MODEL else request.model,
            "content": content,
            "stop_reason": "tool_use" if isinstance(reply, UseTool) else "end_turn",
            "stop_sequence": None,
            "usage": {
                "input_tokens": reply.tokens.input,
                "cache_read_input_tokens": reply.tokens.cache_read,
                "cache_creation_input_tokens": reply.tokens.cache_write,
                "output_tokens": reply.tokens.output,
            },
        }

    def stream(self, request: Request, reply: Say | UseTool) -> Iterator[dict]:
        message = self.whole(request, reply)
        opening = {"content": [], "stop_reason": None, "usage": message["usage"] | {"output_tokens": 1}}
        yield {"type": "message_start", "message": message | opening}
        for index, block in enumerate(message["content"]):
            if block["type"] == "text":
                empty, kind, key, whole = {"text": ""}, "text_delta", "text", block["text"]
            else:
                empty, kind, key, whole = {"input": {}}, "input_json_delta", "partial_json", json.dumps(block["input"])
            yield {"type": "content_block_start", "index": index, "content_block": block | empty}
            for part in (whole[: len(whole) // 2], whole[len(whole) // 2 :]):
                yield {"type": "content_block_delta", "index": index, "delta": {"type": kind, key: part}}
            yield {"type": "content_block_stop", "index": index}
        delta = {"stop_reason": message["stop_reason"], "stop_sequence": None}
        yield {"type": "message_delta", "delta": delta, "usage": {"output_tokens": reply.tokens.output}}
        yield {"type": "message_stop"}

    def _has_prompt(self, blocks: list[dict]) -> bool:
        # Claude Code and OpenClaw add text of their own beside tool results.
        added = ("<<<BEGIN_OPENCLAW_INTERNAL_CONTEXT>>>", "<system-reminder>", "Base directory for this skill")
        return any(block["type"] == "text" and not block["text"].startswith(added) for block in blocks)

    def _result(self, block: dict) -> str:
        return self._text(block.get("content", "")).partition("\n\n<system-reminder>")[0]

    def _blocks(self, content: str | list[dict]) -> list[dict]:
        return [{"type": "text", "text": content}] if isinstance(content, str) else content

    def _text(self, content: str | list[dict]) -> str:
        return "\n".join(block["text"] for block in self._blocks(content) if block["type"] == "text")
