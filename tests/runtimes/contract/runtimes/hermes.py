import json

from tests.runtimes.contract.runtime import Runtime
from tests.support.model_script import OPENAI_MODEL
from tests.support.programs import from_pypi, only_to, scratch_env

KEY = "sk-made-up-for-hermes"


class Hermes(Runtime):
    adapter_type = "hermes_local"
    model = OPENAI_MODEL

    def config(self, *, key=KEY):
        self.folder = self.home / ".hermes"
        self.folder.mkdir(parents=True, exist_ok=True)
        provider = {"provider": "custom", "base_url": f"{self.server.url}/v1", "api_mode": "chat_completions"}
        settings = {
            # The agent's config names another model, which must win.
            "model": provider | {"default": "the-users-own", "api_key": key, "context_length": 1_000_000},
            "custom_providers": [provider | {"name": "scripted", "api_key": key}],
            "agent": {"api_max_retries": 1},
            "auxiliary": {"title_generation": {"enabled": False}},
        }
        (self.folder / "config.yaml").write_text(json.dumps(settings))
        offline = {"HERMES_DISABLE_LAZY_INSTALLS": "1", "TIRITH_ENABLED": "0"}
        program = from_pypi("hermes-agent[acp,mcp]", "0.19.0", "hermes")
        env = scratch_env(self.home) | only_to(self.server) | offline
        return {"hermesCommand": str(program), "provider": "custom:scripted", "model": self.model, "env": env}

    def lose_sessions(self):
        for file in self.folder.glob("state.db*"):
            file.unlink()

    def sign_in(self, config):
        self.config(key="${SCRIPTED_LOGIN}")
        (file := self.folder / ".env").write_text("SCRIPTED_LOGIN=made-up-login-of-hermes\n")
        return file, "made-up-login-of-hermes"


RUNTIME = Hermes
