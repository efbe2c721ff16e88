import json
from collections.abc import Iterator
from dataclasses import replace
from uuid import uuid4

from tests.support.model_script import Refuse, Request, Say, Tokens, UseTool


class OpenAiResponses:
    path = r".*/responses"

    def served(self, tokens: Tokens) -> Tokens:
        return replace(tokens, cache_write=0)

    def parse(self, path: str, headers: dict[str, str], body: dict) -> Request:
        system, said, results = [body.get("instructions", "")], [], []
        for item in body["input"]:
            if item.get("role") in ("system", "developer"):
                system.append(_text(item["content"]))
            elif item.get("role") == "user":
                said.append(_text(item["content"]))
                results = []
            elif item.get("type") == "function_call_output":
                results.append(_text(item["output"]))
        found = [tool for item in body["input"] if item.get("type") == "tool_search_output" for tool in item["tools"]]
        tools = [name for tool in [*body.get("tools", []), *found] for name in _names(tool)]
        return Request(body["model"], "\n".join(system), "\n".join(said), said[-1], results, tools, headers, body)

    def error(self, refusal: Refuse) -> dict:
        kind = {401: "invalid_api_key", 429: "rate_limit_exceeded"}.get(refusal.status, "server_error")
        return {"error": {"message": refusal.message, "type": kind, "code": kind, **refusal.details}}

    def whole(self, request: Request, reply: Say | UseTool) -> dict:
        output = []
        if reply.text:
            content = [{"type": "output_text", "text": reply.text, "annotations": []}]
            output.append({"type": "message", "id": f"msg_{uuid4().hex}", "role": "assistant", "content": content})
        if isinstance(reply, UseTool) and reply.name == "tool_search":
            search = {"type": "tool_search_call", "call_id": f"call_{uuid4().hex}", "execution": "client"}
            output.append(search | {"arguments": reply.input})
        elif isinstance(reply, UseTool):
            namespace, _, name = reply.name.rpartition("._")
            call = {"type": "function_call", "id": f"fc_{uuid4().hex}", "call_id": f"call_{uuid4().hex}", "name": name}
            output.append(
                call | {"arguments": json.dumps(reply.input)} | ({"namespace": namespace} if namespace else {})
            )
        tokens = reply.tokens
        usage = {
            "input_tokens": tokens.input + tokens.cache_read,
            "input_tokens_details": {"cached_tokens": tokens.cache_read},
            "output_tokens": tokens.output,
            "output_tokens_details": {"reasoning_tokens": tokens.output // 4},
            "total_tokens": tokens.input + tokens.cache_read + tokens.output,
        }
        about = {"id": f"resp_{uuid4().hex}", "object": "response", "model": request.model, "status": "completed"}
        return about | {"output": output, "usage": usage}

    def stream(self, request: Request, reply: Say | UseTool) -> Iterator[dict]:
        response = self.whole(request, reply)
        yield {
            "type": "response.created",
            "response": response | {"status": "in_progress", "output": [], "usage": None},
        }
        for index, item in enumerate(response["output"]):
            yield {"type": "response.output_item.added", "output_index": index, "item": item}
            yield {"type": "response.output_item.done", "output_index": index, "item": item}
        yield {"type": "response.completed", "response": response}


def _names(tool: dict) -> list[str]:
    if tool["type"] == "namespace":
        return [f"{tool['name']}._{inner['name']}" for inner in tool["tools"]]
    return [tool.get("name", tool["type"])]


def _text(content: str | list[dict]) -> str:
    return content if isinstance(content, str) else "\n".join(part.get("text", "") for part in content)
