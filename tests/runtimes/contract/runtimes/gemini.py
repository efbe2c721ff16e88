import json
import shutil

from tests.runtimes.contract.runtime import Runtime
from tests.support.model_script import GEMINI_MODEL
from tests.support.programs import from_npm, scratch_env

OFFLINE = {
    "privacy": {"usageStatisticsEnabled": False},
    "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
}


class Gemini(Runtime):
    adapter_type = "gemini_local"
    model = GEMINI_MODEL

    def config(self):
        self.folder = self.home / ".gemini"
        self.folder.mkdir(parents=True, exist_ok=True)
        self.set()
        env = scratch_env(self.home) | {"GEMINI_API_KEY": "made-up-key", "GOOGLE_GEMINI_BASE_URL": self.server.url}
        # The server refuses to be a proxy, so nothing leaves the machine.
        env["HTTPS_PROXY"] = self.server.url
        # Or it would look in this user's keychain.
        env["GEMINI_FORCE_FILE_STORAGE"] = "true"
        return {"command": str(from_npm("@google/gemini-cli", "0.72.0", "gemini")), "model": self.model, "env": env}

    def set(self, **settings):
        (self.folder / "settings.json").write_text(json.dumps(OFFLINE | settings))

    def lose_sessions(self):
        for chats in self.folder.glob("tmp/*/chats"):
            shutil.rmtree(chats)

    def sign_in(self, config):
        """Google's own kind of login is checked at a fixed address. This kind, in the same file, names its own."""
        del config["env"]["GEMINI_API_KEY"], config["env"]["GOOGLE_GEMINI_BASE_URL"]
        config["env"]["CODE_ASSIST_ENDPOINT"] = self.server.url
        self.set(security={"auth": {"selectedType": "oauth-personal"}})
        token = "ya29.made-up"
        self.server.answers |= {
            "/token": {"access_token": token, "expires_in": 3600},
            "/v1internal:loadCodeAssist": {
                "currentTier": {"id": "standard-tier"},
                "cloudaicompanionProject": "made-up",
            },
        }
        login = {
            "type": "external_account_authorized_user",
            "token_url": f"{self.server.url}/token",
            **dict.fromkeys(("client_id", "client_secret", "audience"), "made-up"),
            "refresh_token": token,
        }
        (file := self.folder / "oauth_creds.json").write_text(json.dumps(login))
        return file, token


RUNTIME = Gemini
