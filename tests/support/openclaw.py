"""A real OpenClaw gateway on loopback, which contacts nothing but the scripted model server."""

import json
import socket
import subprocess
import time
from contextlib import suppress
from itertools import count
from pathlib import Path

import psutil

from tests.support.model_script import MODEL
from tests.support.programs import from_npm, scratch_env

TOKEN = "made-up-gateway-token"
_PATIENCE_SECONDS = 400
_ALONE = {
    "DO_NOT_TRACK": "1",
    "OPENCLAW_EXEC_SHELL_SNAPSHOT": "0",
    **{f"OPENCLAW_{name}": "1" for name in ("DISABLE_BONJOUR", "NO_AUTO_UPDATE", "NO_RESPAWN")},
    **{f"OPENCLAW_SKIP_{name}": "1" for name in ("CHANNELS", "CRON", "CANVAS_HOST", "GMAIL_WATCHER")},
}


class Gateway:
    def __init__(self, home: Path):
        self.home = home
        self._program = from_npm("openclaw", "2026.9.6", "openclaw")
        self._env = scratch_env(home) | _ALONE | {"TMPDIR": str(home)}
        self._log = home / "gateway.log"
        self._numbers = count(1)
        self._process = None
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.port = free.getsockname()[1]
        self.url = f"ws://127.0.0.1:{self.port}"

    def use(self, model_url: str, *, pairs_by_itself=True) -> None:
        """As a provider of a new name each time, because one that has refused a request is shunned for a while."""
        state = self.home / ".openclaw"
        (agent_dir := state / "agents" / "main" / "agent").mkdir(parents=True, exist_ok=True)
        (agent_dir / "settings.json").write_text(json.dumps({"retry": {"provider": {"maxRetries": 0}}}))
        settings = self._settings(f"scripted{next(self._numbers)}", model_url, pairs_by_itself)
        reloads = self._log.read_text().count("hot reload applied") if self._process else 0
        (state / "draft").write_text(json.dumps(settings))
        (state / "draft").replace(state / "openclaw.json")
        if self._process:
            self._await_log("hot reload applied", reloads + 1)
            return
        with self._log.open("w") as log:
            self._process = psutil.Popen(
                [self._program, "gateway"],
                env=self._env,
                cwd=self.home,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
            )
        self._await_log("[gateway] ready", 1)

    def run(self, *arguments: str) -> str:
        command = [self._program, *arguments]
        return subprocess.run(command, env=self._env, cwd=self.home, check=True, stdout=subprocess.PIPE).stdout.decode()

    def stop(self) -> None:
        if self._process and self._process.poll() is None:
            for process in [*self._process.children(recursive=True), self._process]:
                with suppress(psutil.NoSuchProcess):
                    process.kill()
            self._process.wait()

    def _await_log(self, words: str, times: int) -> None:
        deadline = time.monotonic() + _PATIENCE_SECONDS
        while (log := self._log.read_text()).count(words) < times:
            assert self._process.poll() is None, log[-3000:]
            assert time.monotonic() < deadline, log[-3000:]
            time.sleep(0.1)

    def _settings(self, provider: str, model_url: str, pairs_by_itself: bool) -> dict:
        model = {"id": MODEL, "name": MODEL, "contextWindow": 1_000_000, "maxTokens": 8000}
        return {
            "gateway": {
                "mode": "local",
                "bind": "loopback",
                "port": self.port,
                "auth": {"mode": "token", "token": TOKEN},
                "controlUi": {"enabled": False},
                "nodes": {"pairing": {"autoApproveLocal": pairs_by_itself}},
            },
            "update": {"checkOnStart": False},
            "telemetry": {"enabled": False},
            "discovery": {"mdns": {"mode": "off"}},
            "plugins": {"enabled": False},
            "browser": {"enabled": False},
            "logging": {"file": str(self.home / "details.log")},
            "models": {
                "mode": "replace",
                "catalogRefresh": {"enabled": False},
                "providers": {
                    provider: {
                        "baseUrl": model_url,
                        "apiKey": "made-up",
                        "api": "anthropic-messages",
                        "models": [model],
                    }
                },
            },
            "agents": {
                "defaults": {
                    "model": {"primary": f"{provider}/{MODEL}"},
                    "heartbeat": {"every": "0m"},
                    "skipBootstrap": True,
                }
            },
        }
