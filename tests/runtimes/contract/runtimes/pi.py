import json
import shutil

from tests.runtimes.contract.runtime import Runtime
from tests.support.programs import from_npm, scratch_env


class Pi(Runtime):
    adapter_type = "pi_local"

    def config(self):
        self.folder = self.home / ".pi" / "agent"
        self.folder.mkdir(parents=True, exist_ok=True)
        providers = {"anthropic": {"baseUrl": self.server.url}, "openai": {"baseUrl": f"{self.server.url}/v1"}}
        (self.folder / "models.json").write_text(json.dumps({"providers": providers}))
        self.set(retry={"baseDelayMs": 10, "provider": {"maxRetries": 0}})
        env = scratch_env(self.home) | {"ANTHROPIC_API_KEY": "sk-ant-made-up", "PI_OFFLINE": "1"}
        # The server refuses to be a proxy, so nothing leaves the machine.
        env["HTTPS_PROXY"] = self.server.url
        program = from_npm("@mariozechner/pi-coding-agent", "0.73.1", "pi")
        return {"command": str(program), "model": f"anthropic/{self.model}", "env": env}

    def set(self, **settings):
        (self.folder / "settings.json").write_text(json.dumps(settings))

    def lose_sessions(self):
        shutil.rmtree(self.folder / "sessions")

    def sign_in(self, config):
        del config["env"]["ANTHROPIC_API_KEY"]
        login = {"type": "oauth", "access": "sk-ant-oat01-made-up", "refresh": "made-up", "expires": 4_000_000_000_000}
        (file := self.folder / "auth.json").write_text(json.dumps({"anthropic": login}))
        return file, login["access"]


RUNTIME = Pi
