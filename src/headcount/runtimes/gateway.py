"""How a run is pointed at the model gateway."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Annotated, Literal
from uuid import UUID

from msgspec import Meta

Provider = Literal["anthropic", "openai", "google"]

PATH = "/gateway"
EVERY_PROVIDER: tuple[Provider, ...] = ("anthropic", "openai", "google")
# The key of an adapter's config that names a model account.
SETTING = "modelAccountId"
ModelAccountId = Annotated[
    UUID | None,
    Meta(title="Model account", description="Send its model calls through the gateway, where a budget is a ceiling."),
]

# For the address, and for the key.
_VARIABLES: dict[Provider, tuple[str, str]] = {
    "anthropic": ("ANTHROPIC_BASE_URL", "ANTHROPIC_API_KEY"),
    "openai": ("OPENAI_BASE_URL", "OPENAI_API_KEY"),
    "google": ("GOOGLE_GEMINI_BASE_URL", "GEMINI_API_KEY"),
}
# With any of these, a provider's own programs would use another credential or another address.
RIVAL_VARIABLES: Mapping[Provider, tuple[str, ...]] = {
    "anthropic": (
        *("ANTHROPIC_AUTH_TOKEN", "ANTHROPIC_OAUTH_TOKEN", "CLAUDE_CODE_OAUTH_TOKEN"),
        *("CLAUDE_CODE_USE_BEDROCK", "CLAUDE_CODE_USE_VERTEX", "CLAUDE_CODE_USE_FOUNDRY"),
    ),
    "openai": ("CODEX_API_KEY", "OPENAI_API_BASE"),
    "google": ("GOOGLE_API_KEY", "GOOGLE_GENERATIVE_AI_API_KEY", "GOOGLE_GENAI_USE_VERTEXAI", "GOOGLE_GENAI_USE_GCA"),
}


@dataclass(frozen=True)
class Gateway:
    provider: Provider
    api_url: str
    # The run's own, which stands in for the provider's key.
    token: str = field(repr=False)

    @property
    def base_url(self) -> str:
        """As the provider's own libraries want it: only OpenAI's expect the version in it."""
        return self.versioned_url if self.provider == "openai" else self.api_url + PATH

    @property
    def versioned_url(self) -> str:
        return f"{self.api_url}{PATH}/{'v1beta' if self.provider == 'google' else 'v1'}"

    @property
    def key_variable(self) -> str:
        return _VARIABLES[self.provider][1]

    @property
    def variables(self) -> dict[str, str]:
        return dict(zip(_VARIABLES[self.provider], (self.base_url, self.token), strict=True))
