import json
import re
from dataclasses import replace
from pathlib import Path
from tempfile import mkdtemp

from tests.runtimes.contract.runtime import Runtime
from tests.support.model_script import UseTool
from tests.support.openclaw import TOKEN, Gateway


class OpenClaw(Runtime):
    adapter_type = "openclaw_gateway"
    has_worktree = False
    # It is slow to start, so the tests of one process share it.
    gateway: Gateway | None = None

    def config(self):
        if OpenClaw.gateway is None:
            OpenClaw.gateway = Gateway(Path(mkdtemp(prefix="openclaw", dir=self.home.parents[1])))
        self.gateway.use(self.server.url)
        return {"url": self.gateway.url, "token": TOKEN}

    @classmethod
    def close_shared(cls):
        if OpenClaw.gateway:
            OpenClaw.gateway.stop()

    def with_variables(self, script):
        def obedient(request):
            reply, line = script(request), re.search(r"^export PAPERCLIP_.*", request.prompt, re.MULTILINE)[0]
            is_command = isinstance(reply, UseTool) and reply.name == "Bash"
            return replace(reply, input={"command": f"{line}; {reply.input['command']}"}) if is_command else reply

        return obedient

    def lose_sessions(self):
        (latest,) = self._call("sessions.list", limit=1)["sessions"]
        self._call("sessions.delete", key=latest["key"])

    def _call(self, method, **parameters):
        options = ["--json", "--timeout", "120000", "--params", json.dumps(parameters)]
        return json.loads(self.gateway.run("gateway", "call", method, *options))


RUNTIME = OpenClaw
