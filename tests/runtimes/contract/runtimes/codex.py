import json
import shutil
from base64 import urlsafe_b64encode
from datetime import UTC, datetime

from tests.runtimes.contract.runtime import Runtime
from tests.support.model_script import OPENAI_MODEL
from tests.support.programs import from_npm, scratch_env

# Keeps every request on loopback, and its body readable.
SETTINGS = """
chatgpt_base_url = "{url}"
check_for_update_on_startup = false
analytics.enabled = false
features = {{ plugins = false, remote_plugin = false, apps = false, enable_request_compression = false }}
"""
# The built-in provider's retries cannot be shortened.
WITHOUT_RETRIES = """
model_provider = "scripted"
[model_providers.scripted]
name = "Scripted"
base_url = "{url}/v1"
requires_openai_auth = true
request_max_retries = 0
stream_max_retries = 0
"""


class Codex(Runtime):
    adapter_type = "codex_local"
    model = OPENAI_MODEL
    slow = False

    def config(self, settings=SETTINGS + WITHOUT_RETRIES):
        self.folder = self.home / ".codex"
        self.folder.mkdir(parents=True, exist_ok=True)
        (self.folder / "config.toml").write_text(settings.format(url=self.server.url))
        env = scratch_env(self.home) | {"OPENAI_API_KEY": "sk-made-up", "OPENAI_BASE_URL": f"{self.server.url}/v1"}
        return {"command": str(from_npm("@openai/codex", "0.177.3", "codex")), "model": self.model, "env": env}

    def lose_sessions(self):
        shutil.rmtree(self.folder / "sessions")

    def sign_in(self, config):
        del config["env"]["OPENAI_API_KEY"]
        account = {"chatgpt_plan_type": "pro", "chatgpt_account_id": "made-up", "chatgpt_user_id": "made-up"}
        claims = {"email": "owner@example.com", "exp": 4_000_000_000, "https://api.openai.com/auth": account}
        token = f"e30.{urlsafe_b64encode(json.dumps(claims).encode()).decode().rstrip('=')}.bWFkZS11cA"
        tokens = {"id_token": token, "access_token": token, "refresh_token": "made-up", "account_id": "made-up"}
        login = {"auth_mode": "chatgpt", "tokens": tokens, "last_refresh": datetime.now(UTC).isoformat()}
        (file := self.folder / "auth.json").write_text(json.dumps(login))
        return file, token


RUNTIME = Codex
