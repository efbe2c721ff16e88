import json
import shutil

from tests.runtimes.contract.runtime import Runtime
from tests.support.claude import claude_command, claude_env


class Claude(Runtime):
    adapter_type = "claude_local"
    slow = False

    def config(self):
        env = claude_env(self.server, self.home) | {"CLAUDE_CODE_MAX_RETRIES": "0"}
        self.folder = self.home / "claude-home" / ".claude"
        return {"command": str(claude_command()), "model": self.model, "env": env}

    def lose_sessions(self):
        shutil.rmtree(self.folder / "projects")

    def sign_in(self, config):
        del config["env"]["ANTHROPIC_API_KEY"]
        login = {
            "accessToken": "sk-ant-oat01-made-up",
            "refreshToken": "sk-ant-ort01-made-up",
            "expiresAt": 4_000_000_000_000,
            "scopes": ["user:inference"],
            "subscriptionType": "max",
        }
        self.folder.mkdir(exist_ok=True)
        (file := self.folder / ".credentials.json").write_text(json.dumps({"claudeAiOauth": login}))
        return file, login["accessToken"]


RUNTIME = Claude
