"""For a program that works with many providers, and names a model as `provider/model`."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from headcount.runtimes.bridge.growing_file import parsed

# Other words that a provider's variables begin with.
_STEMS = {"google": "GEMINI", "amazon": "AWS", "huggingface": "HF", "vercel": "AI_GATEWAY", "moonshotai": "MOONSHOT"}


def provider_of(model: str) -> str:
    return model.partition("/")[0] if "/" in model else ""


def other_provider(config: Mapping[str, Any], provider: str) -> str | None:
    if provider_of(config.get("model", "")) == provider:
        return None
    return f"The model account is for {provider}, so `model` must be {provider}/ and the name of a model."


def keys_for(provider: str, env: Mapping[str, Any]) -> dict[str, Any]:
    """The variables that look like this provider's key, or like any provider's if none is named."""
    word = provider.partition("-")[0]
    stems = f"{re.escape(word.upper())}|{_STEMS.get(word, re.escape(word.upper()))}"
    pattern = rf"({stems})_\w*(KEY|TOKEN)\w*" if provider else r"(?!PAPERCLIP_)\w+_API_KEY"
    return {name: value for name, value in env.items() if value and re.fullmatch(pattern, name)}


def account_of(config: Mapping[str, Any], login_variables: tuple[str, ...]) -> list[object]:
    provider, env = provider_of(config.get("model", "")), config.get("env", {})
    return [provider, keys_for(provider, env) or {name: env.get(name) for name in login_variables}]


def json_in(file: Path) -> dict[str, Any]:
    """A file of the program's own, which is empty to us if we cannot read it."""
    try:
        content = parsed(file.read_bytes()) if file.is_file() else None
    except OSError:
        return {}
    return content if isinstance(content, dict) else {}
