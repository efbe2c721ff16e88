import json
import shutil
import subprocess

from tests.runtimes.contract.runtime import Runtime
from tests.support.model_script import OPENAI_MODEL
from tests.support.programs import from_npm, scratch_env

OFFLINE = ("MODELS_FETCH", "AUTOUPDATE", "LSP_DOWNLOAD")


class OpenCode(Runtime):
    adapter_type = "opencode_local"

    def config(self):
        self.data, self.folder = self.home / ".local/share/opencode", self.home / ".config/opencode"
        # Without these it would install its library for plugins from a registry.
        (self.folder / "node_modules").mkdir(parents=True, exist_ok=True)
        lock = {"packages": {"": {"dependencies": {"@opencode-ai/plugin": "*"}}}}
        (self.folder / "package-lock.json").write_text(json.dumps(lock))
        self.set()
        env = scratch_env(self.home) | {f"OPENCODE_DISABLE_{what}": "1" for what in OFFLINE}
        env |= {"ANTHROPIC_API_KEY": "sk-ant-made-up", "HTTPS_PROXY": self.server.url}
        program = from_npm("opencode-ai", "1.19.5", "opencode")
        return {"command": str(program), "model": f"anthropic/{self.model}", "env": env}

    def set(self, **settings):
        providers = {name: {"options": {"baseURL": f"{self.server.url}/v1"}} for name in ("anthropic", "openai")}
        (self.folder / "opencode.json").write_text(json.dumps({"$schema": "none", "provider": providers, **settings}))

    def lose_sessions(self):
        shutil.rmtree(self.data)

    def sign_in(self, config):
        """What `opencode auth login` stores for a key. Its subscriptions call addresses that cannot be changed."""
        del config["env"]["ANTHROPIC_API_KEY"]
        config["model"] = f"openai/{OPENAI_MODEL}"
        # Whoever has signed in has its database. Several runs cannot make it at once.
        listing = [config["command"], "session", "list"]
        subprocess.run(listing, env=config["env"], cwd=self.home, check=True, stdin=subprocess.DEVNULL)
        (file := self.data / "auth.json").write_text(json.dumps({"openai": {"type": "api", "key": "sk-stored-login"}}))
        return file, "sk-stored-login"


RUNTIME = OpenCode
