from collections import Counter

from headcount.base.http.shapes import snake
from headcount.domain.budgets.worst_case import Demand
from headcount.integrations.gateway.refusal import bad_request
from headcount.integrations.gateway.wires.base import Ask, Json, Reading, nested, part, parts, stated_number, tokens_in

_MOST_OUTPUT = 65_536


class GenerateContent(Ask):
    def read(self) -> Demand:
        body = self.body
        self.input.has_unseen = bool(body.get(_key(body, "cachedContent")))
        contents = [*parts(body, "contents"), *parts(body, _key(body, "systemInstruction"))]
        for piece in nested(contents, "parts", "functionResponse", "function_response"):
            inline = part(piece, _key(piece, "inlineData"))
            if str(inline.get(_key(inline, "mimeType"))).startswith("image/"):
                self.input.add_image(inline.get("data"))
            elif inline or piece.get(_key(piece, "fileData")):
                self.input.has_unseen = True
        self.input.add_built_in_tools(
            sum(_key(tool, "functionDeclarations") not in tool for tool in parts(body, "tools"))
        )
        config = self._config()
        stated, choices = (stated_number(config, _key(config, name)) for name in ("maxOutputTokens", "candidateCount"))
        return self.demanding(stated, choices=choices, most=_MOST_OUTPUT)

    def lower(self, limit: int, *, at_own_address: bool) -> None:
        config = self._config()
        self.body[_key(self.body, "generationConfig")] = config | {_key(config, "maxOutputTokens"): limit}

    def reading(self) -> Reading:
        return _Reading(self.demand.tier)

    def _config(self) -> Json:
        return part(self.body, _key(self.body, "generationConfig"))


def _key(holder: Json, name: str) -> str:
    """Google takes each field in two spellings."""
    other = snake(name)
    if other in holder and name in holder:
        raise bad_request(f"The body has both `{name}` and `{other}`.")
    return other if other in holder else name


class _Reading(Reading):
    _has_finished = False

    def read(self, event: Json) -> None:
        self.has_failed |= bool(event.get("error"))
        self.model = event.get("modelVersion") or self.model
        if candidates := parts(event, "candidates"):
            self.has_output, self.is_final = True, False
            self._has_finished = all(each.get("finishReason") for each in candidates)
        if usage := part(event, "usageMetadata"):
            cached = tokens_in(usage, "cachedContentTokenCount")
            fresh = max(tokens_in(usage, "promptTokenCount") - cached, 0) + tokens_in(usage, "toolUsePromptTokenCount")
            output = tokens_in(usage, "candidatesTokenCount") + tokens_in(usage, "thoughtsTokenCount")
            self.counts = Counter({"input": fresh, "cache_read": cached, "output": output})
            self.is_final = self._has_finished or bool(part(event, "promptFeedback").get("blockReason"))
