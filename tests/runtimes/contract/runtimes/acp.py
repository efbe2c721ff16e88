import json
import shutil

from tests.runtimes.contract.runtime import Runtime
from tests.support.model_script import GEMINI_MODEL
from tests.support.programs import from_npm, only_to, scratch_env

SETTINGS = {
    "privacy": {"usageStatisticsEnabled": False},
    "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False, "maxAttempts": 1},
    "security": {"auth": {"selectedType": "gemini-api-key"}},
}


class Acp(Runtime):
    """Gemini CLI, whose answer has the whole turn's usage."""

    adapter_type = "acp"
    model = GEMINI_MODEL
    # The protocol has tokens only in the answer to a prompt.
    charges_cancelled_runs = False

    def config(self):
        self.folder = self.home / ".gemini"
        self.folder.mkdir(parents=True, exist_ok=True)
        (self.folder / "settings.json").write_text(json.dumps(SETTINGS))
        env = scratch_env(self.home) | only_to(self.server)
        env |= {"GEMINI_API_KEY": "made-up-key", "GOOGLE_GEMINI_BASE_URL": self.server.url}
        # Or it would look in this user's keychain.
        env["GEMINI_FORCE_FILE_STORAGE"] = "true"
        program = from_npm("@google/gemini-cli", "0.72.0", "gemini")
        return {"command": str(program), "args": ["--acp", "--skip-trust"], "model": self.model, "env": env}

    def lose_sessions(self):
        for chats in self.folder.glob("tmp/*/chats"):
            shutil.rmtree(chats)


RUNTIME = Acp
