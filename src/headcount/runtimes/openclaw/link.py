"""One connection to a gateway: its handshake, and the frames that go over it."""

import asyncio
import json
import ssl
import sys
from collections.abc import Callable
from itertools import count
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from websockets.asyncio.client import ClientConnection, connect
from websockets.exceptions import ConnectionClosed, InvalidStatus, WebSocketException

from headcount import __version__
from headcount.runtimes.contract import ErrorCode
from headcount.runtimes.http.addresses import Refused
from headcount.runtimes.http.exchange import checked_socket
from headcount.runtimes.openclaw.config import OpenClawConfig
from headcount.runtimes.openclaw.device import Device
from headcount.runtimes.openclaw.order import Order
from headcount.runtimes.refusals import classify

Json = dict[str, Any]

PROTOCOL = 4
HANDSHAKE_SEC = 30
_ANSWER_SEC = 120
_MAX_FRAME_BYTES = 64_000_000


class Failed(Exception):
    def __init__(self, code: ErrorCode | None, message: str) -> None:
        super().__init__(message)
        self.code = code


class Dropped(Exception):
    """The connection is gone, or could not be made. Another try may do."""


class Link:
    def __init__(self, socket: ClientConnection, on_event: Callable[[Json], None]) -> None:
        self.server: Json = {}
        self._socket, self._on_event = socket, on_event
        self._numbers = count(1)
        self._answers: dict[str, asyncio.Queue[Json | None]] = {}
        self._reader: asyncio.Task[None] | None = None

    @classmethod
    async def open(cls, order: Order, on_event: Callable[[Json], None]) -> "Link":
        device = _device_of(order)
        try:
            async with asyncio.timeout(HANDSHAKE_SEC):
                link = cls(await _dial(order), on_event)
                try:
                    await link._shake_hands(order.config, device)
                except BaseException:
                    await link.close()
                    raise
        except TimeoutError:
            raise Dropped(f"it did not finish the handshake in {HANDSHAKE_SEC} s") from None
        return link

    async def close(self) -> None:
        await self._socket.close()

    async def send(self, method: str, parameters: Json) -> str:
        """Gives the request's id. It may be answered more than once."""
        request = str(next(self._numbers))
        self._answers[request] = asyncio.Queue()
        if self._reader and self._reader.done():
            raise Dropped("it closed the connection")
        try:
            await self._socket.send(json.dumps({"type": "req", "id": request, "method": method, "params": parameters}))
        except ConnectionClosed as error:
            raise Dropped(str(error)) from error
        return request

    async def answer_to(self, request: str) -> Json:
        if (frame := await self._answers[request].get()) is None:
            raise Dropped(f"it closed the connection ({self._socket.close_code} {self._socket.close_reason})")
        return frame

    async def ask(self, method: str, **parameters: object) -> Json:
        frame = await self._exchange(method, parameters)
        if not frame.get("ok"):
            raise refusal(method, frame)
        return frame.get("payload") or {}

    async def _exchange(self, method: str, parameters: Json) -> Json:
        request = await self.send(method, parameters)
        try:
            return await asyncio.wait_for(self.answer_to(request), _ANSWER_SEC)
        except TimeoutError:
            raise Dropped(f"it did not answer `{method}` in {_ANSWER_SEC} s") from None
        finally:
            del self._answers[request]

    async def _shake_hands(self, config: OpenClawConfig, device: Device | None) -> None:
        try:
            first = _parsed(await self._socket.recv())
        except ConnectionClosed as error:
            raise Dropped(str(error)) from error
        if first.get("event") != "connect.challenge":
            raise Failed("setup_failed", "What answers at `url` is not an OpenClaw gateway: it sent no challenge.")
        self._reader = asyncio.create_task(self._read())
        request = _introduction(config)
        if device:
            request["device"] = device.proof(request, first["payload"])
        frame = await self._exchange("connect", request)
        if not frame.get("ok"):
            raise _turned_away(frame.get("error") or {}, device)
        self.server = frame["payload"].get("server") or {}
        granted: Any = (frame["payload"].get("auth") or {}).get("scopes", request["scopes"])
        if not {"operator.write", "operator.admin"} & set(granted):
            advice = "Check `scopes` and `disableDeviceAuth`."
            raise Failed("setup_failed", f"The gateway did not grant operator.write, which a run needs. {advice}")

    async def _read(self) -> None:
        try:
            async for text in self._socket:
                frame = _parsed(text)
                if frame.get("type") == "event":
                    self._on_event(frame)
                elif answers := self._answers.get(str(frame.get("id"))):
                    answers.put_nowait(frame)
        except ConnectionClosed:
            pass
        finally:
            for answers in self._answers.values():
                answers.put_nowait(None)


def refusal(method: str, frame: Json) -> Failed:
    error = frame.get("error") or {}
    message = f"The gateway refused `{method}`: {error.get('message')}"
    code = classify(None, message)
    if code == "adapter_failed":
        code = "provider_unavailable" if error.get("code") == "UNAVAILABLE" else "setup_failed"
    return Failed(code, message)


def _device_of(order: Order) -> Device | None:
    if order.config.disable_device_auth:
        return None
    pem = order.config.device_private_key_pem
    try:
        return Device(pem) if pem else Device.kept_in(Path(order.key_file))
    except (ValueError, OSError) as error:
        where = "`devicePrivateKeyPem`" if pem else f"The device key {order.key_file}"
        raise Failed("setup_failed", f"{where} cannot be used: {error}.") from error


async def _dial(order: Order) -> ClientConnection:
    config, url = order.config, urlsplit(order.config.url)
    port = url.port or (443 if url.scheme == "wss" else 80)
    try:
        # Given a socket, the library neither looks the name up again nor follows a redirect.
        socket = await asyncio.to_thread(checked_socket, url.hostname or "", port, 10, order.private_networks)
        headers = {name: value.strip() for name, value in config.headers.items()}
        return await connect(
            config.url,
            sock=socket,
            proxy=None,
            additional_headers=headers,
            max_size=_MAX_FRAME_BYTES,
            open_timeout=None,
            close_timeout=1,
            ping_timeout=_ANSWER_SEC,
        )
    except (Refused, ssl.SSLError) as error:
        raise Failed("setup_failed", f"Cannot connect to the gateway: {error}") from error
    except InvalidStatus as error:
        if (status := error.response.status_code) >= 500:
            raise Dropped(f"it answered {status}") from error
        code = classify(status) if status in (401, 403, 429) else "setup_failed"
        raise Failed(code, f"{url.netloc} answered {status} in place of opening a WebSocket.") from error
    except ValueError as error:
        message = f"{url.netloc} redirects elsewhere, or a header is not valid. Redirects are not followed."
        raise Failed("setup_failed", message) from error
    except (OSError, WebSocketException) as error:
        raise Dropped(str(error) or type(error).__name__) from error


def _introduction(config: OpenClawConfig) -> Json:
    in_header = next((value for name, value in config.headers.items() if name.lower() == "x-openclaw-token"), "")
    auth = {"token": config.auth_token or in_header, "password": config.password, "deviceToken": config.device_token}
    client = {
        "id": config.client_id,
        "mode": config.client_mode,
        "displayName": "Headcount",
        "version": config.client_version or __version__,
        "platform": sys.platform,
        "deviceFamily": config.device_family,
    }
    return {
        "minProtocol": PROTOCOL,
        "maxProtocol": PROTOCOL,
        "client": {name: value for name, value in client.items() if value},
        "role": config.role,
        "scopes": sorted(set(config.scopes)),
        "caps": ["tool-events"],
        "auth": {name: value.strip() for name, value in auth.items() if value.strip()},
    }


def _turned_away(error: Json, device: Device | None) -> Exception:
    details = error.get("details") or {}
    code, said = str(details.get("code") or error.get("code")), error.get("message")
    if code in ("PAIRING_REQUIRED", "NOT_PAIRED"):
        command = f"openclaw devices approve {details.get('requestId') or '--latest'}"
        who = f"the device {device.id[:12]}" if device else "a device"
        return Failed("setup_failed", f"The gateway must first be paired with {who}. Run `{command}` on its machine.")
    if code == "AUTH_RATE_LIMITED":
        return Failed("rate_limited", f"The gateway refused the connection: {said}")
    if code.startswith(("AUTH_", "DEVICE_")):
        return Failed("auth_failed", f"The gateway refused the connection: {said}. Check `authToken` or `password`.")
    if error.get("code") == "UNAVAILABLE":
        return Dropped(str(said))
    return Failed("setup_failed", f"The gateway refused a connection in version {PROTOCOL} of its protocol: {said}")


def _parsed(text: str | bytes) -> Json:
    try:
        frame = json.loads(text)
    except (ValueError, RecursionError):
        return {}
    return frame if isinstance(frame, dict) else {}
