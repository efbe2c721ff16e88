"""The handshake, the frames and the credentials, with a scripted gateway. The contract suite has the real one."""

import hashlib
import json
from base64 import urlsafe_b64decode

import pytest
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey, Ed25519PublicKey
from websockets.asyncio.server import serve

from headcount.runtimes.openclaw.adapter import DEVICE_KEY
from headcount.runtimes.openclaw.device import Device
from tests.support.secrets import HIDDEN
from tests.support.waiting import until


class Gateway:
    """Drops the first connection that asks for a run, before it has answered."""

    def __init__(self):
        self.requests, self.restarts = [], False

    def of(self, method):
        return [request["params"] for request in self.requests if request["method"] == method]

    async def talk(self, socket):
        await socket.send(
            json.dumps({"type": "event", "event": "connect.challenge", "payload": {"nonce": "n", "ts": 7}})
        )
        async for text in socket:
            self.requests.append(request := json.loads(text))
            if request["method"] == "agent" and len(self.of("agent")) == 1:
                return
            answer = {"type": "res", "id": request["id"], "ok": True, "payload": self.answer(request["method"])}
            await socket.send(json.dumps(answer))

    def answer(self, method):
        quoted = f"Let in by {self.of('connect')[0]['auth']}"
        return {
            "connect": {"server": {"bootId": len(self.of("connect")) if self.restarts else 0}},
            "agent": {"status": "in_flight"},
            "agent.wait": {"status": "ok", "terminalReply": {"text": quoted}},
        }.get(method, {})


@pytest.fixture
async def gateway():
    gateway = Gateway()
    async with serve(gateway.talk, "127.0.0.1", 0) as server:
        gateway.url = f"ws://127.0.0.1:{server.sockets[0].getsockname()[1]}"
        yield gateway


async def first_run(company):
    async def ended():
        return next((run for run in (await company.runs())[::-1] if run["finishedAt"]), None)

    return await company.board.get(f"/heartbeat-runs/{(await until(ended, 'the run to end'))['id']}")


async def test_a_run(acme, board, gateway, settings):
    secret = await board.post(f"{acme.path}/secrets", name="Token", value="made-up-token")
    binding = {"type": "secret_ref", "secretId": secret["id"], "version": "latest"}
    config = {"url": gateway.url, "token": binding, "password": "made-up-password", "deviceFamily": "Desk"}
    config |= {"paperclipApiUrl": "https://headcount.example/", "payloadTemplate": {"label": "{{agent.name}}"}}
    ada = await acme.agent("Ada", adapterType="openclaw_gateway", adapterConfig=config)
    shown = (await ada.record())["adapterConfig"]
    assert (shown["authToken"], shown["password"]) == (binding, HIDDEN)
    await board.patch(ada.path, adapterConfig=shown)
    assert [each["configPath"] for each in (await board.get(f"/secrets/{secret['id']}/usage"))["bindings"]] == [
        "authToken"
    ]
    await board.patch(ada.path, adapterConfig={"token": "made-up-token"}, expect=422)
    await ada.wake()
    run = await first_run(acme)

    assert run["resultJson"]["summary"] == "Let in by {'token': '[redacted]', 'password': '[redacted]'}"
    hello, again = gateway.of("connect")
    assert hello == again
    assert (hello["minProtocol"], hello["auth"]) == (4, {"token": "made-up-token", "password": "made-up-password"})
    public, signature = (urlsafe_b64decode(hello["device"][part] + "==") for part in ("publicKey", "signature"))
    device, platform = hashlib.sha256(public).hexdigest(), hello["client"]["platform"]
    signed = f"v3|{device}|cli|cli|operator|operator.read,operator.write|7|made-up-token|n|{platform}|desk"
    Ed25519PublicKey.from_public_bytes(public).verify(signature, signed.encode())
    assert (settings.home.agents_dir / DEVICE_KEY).stat().st_mode & 0o777 == 0o600

    asked, again = gateway.of("agent")
    assert asked == again
    assert (asked["idempotencyKey"], asked["label"]) == (run["id"], "Ada")
    assert "export PAPERCLIP_API_URL=https://headcount.example PAPERCLIP_API_KEY=" in asked["message"]
    stored = [json.dumps(await acme.activity()), json.dumps(run)]
    stored += [file.read_text() for file in settings.home.run_dir(run["id"]).rglob("*") if file.is_file()]
    assert not [text for text in stored if "made-up" in text]


@pytest.mark.slow
async def test_a_gateway_that_has_restarted_is_not_asked_again(acme, gateway):
    gateway.restarts = True
    await (await acme.agent("Ada", adapterType="openclaw_gateway", adapterConfig={"url": gateway.url})).wake()
    run = await first_run(acme)
    assert (run["errorCode"], run["error"]) == ("provider_unavailable", "The gateway restarted during the run.")
    assert (len(gateway.of("agent")), len(gateway.of("sessions.abort"))) == (1, 1)


def test_a_device_key_may_have_lost_its_line_breaks():
    key = Ed25519PrivateKey.generate()
    form = serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    pem = key.private_bytes(*form).decode()
    expected = hashlib.sha256(key.public_key().public_bytes_raw()).hexdigest()
    assert {Device(pem.replace("\n", each)).id for each in ("\n", " ", "", "\\n")} == {expected}
    with pytest.raises(ValueError, match="Ed25519"):
        Device("no key")


@pytest.mark.slow
async def test_the_runtime_test_names_what_answers_in_its_place(acme, board):
    async def redirect(connection, request):
        response = connection.respond(302 if request.path == "/moved" else 403, "")
        response.headers["Location"] = "/"
        return response

    async with serve(None, "127.0.0.1", 0, process_request=redirect) as server:
        url = f"ws://127.0.0.1:{server.sockets[0].getsockname()[1]}"
        for name, words in (("moved", "Redirects are not followed"), ("closed", "answered 403")):
            ada = await acme.agent(name, adapterType="openclaw_gateway", adapterConfig={"url": f"{url}/{name}"})
            report = await board.post(f"{ada.path}/test-environment")
            assert (report["status"], words in report["checks"][-1]["message"]) == ("fail", True), report


async def test_settings_that_cannot_work_are_refused(acme, board):
    for config, words in (
        ({"url": "http://127.0.0.1"}, "ws://"),
        ({"headers": {"Upgrade": "h2c"}}, "sets the header"),
        ({"payloadTemplate": {"idempotencyKey": "1"}}, "cannot set idempotencyKey"),
        ({"role": "a|b"}, "role"),
    ):
        hire = {"name": "Ada", "adapterType": "openclaw_gateway", "adapterConfig": config}
        assert words in str(await board.post(f"{acme.path}/agents", **hire, expect=400))
