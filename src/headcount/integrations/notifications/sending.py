"""One attempt at one message."""

import asyncio
import sys
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import timedelta
from http.client import HTTPException
from urllib.parse import parse_qsl, unquote, urlsplit

import msgspec

from headcount import __version__
from headcount.base.database import Reader
from headcount.base.errors import ApiError
from headcount.base.names import shorten
from headcount.base.settings import Settings
from headcount.domain.notifications.model import NotificationDelivery
from headcount.domain.notifications.store import Watcher
from headcount.domain.secrets import owned
from headcount.domain.secrets.hidden import mask_text
from headcount.runtimes import environment
from headcount.runtimes.http import exchange
from headcount.runtimes.http.addresses import Refused
from headcount.runtimes.http.signing import signed_headers

WEBHOOK_SECONDS = 15
SERVICE_SECONDS = 30
SENDER = (sys.executable, "-P", "-m", "headcount.integrations.notifications.apprise_sender")


@dataclass(frozen=True)
class Outcome:
    error: str | None = None
    # The receiver will never take this message.
    is_final: bool = False
    wait: timedelta = timedelta()


async def send(
    db: Reader, settings: Settings, base_url: str, channel: Watcher, delivery: NotificationDelivery
) -> Outcome:
    try:
        addresses = await owned.values(db, settings, channel.address_secret_id)
        keys = await owned.values(db, settings, channel.signing_secret_id)
    except ApiError as problem:
        return Outcome(problem.message)
    if not addresses or (channel.kind == "webhook" and not keys):
        return Outcome("One of its secrets is deleted, disabled or lost. Give it its address, or a secret, again.")
    address, link = addresses[0], base_url + delivery.path
    networks = settings.private_networks if channel.may_be_private else None
    # The secret can be given a new value by someone who could not have given the channel that address.
    if channel.address_was_replaced:
        return Outcome("The secret that holds its address was changed. Give the channel its address again.")
    if channel.kind == "webhook":
        outcome = await _post(address, keys[0], _event(delivery, link), str(delivery.id), networks)
    else:
        job = {"kind": channel.kind, "address": address, "link": link, "privateNetworks": networks}
        text = {"title": f"[{shorten(channel.company_name, 40)}] {delivery.title}", "body": delivery.body}
        outcome = await _through_apprise(job | text)
    error = outcome.error and shorten(" ".join(mask_text(outcome.error, _private_parts(address)).split()), 500)
    return Outcome(error, outcome.is_final, outcome.wait)


def _event(delivery: NotificationDelivery, link: str) -> bytes:
    event = {"id": delivery.id, "type": delivery.type, "timestamp": delivery.created_at}
    about = {"companyId": delivery.company_id, "title": delivery.title, "body": delivery.body, "url": link}
    return msgspec.json.encode(event | about | {"data": delivery.data})


async def _post(url: str, key: str, body: bytes, message_id: str, networks: Sequence[str] | None) -> Outcome:
    headers = {"Content-Type": "application/json", "User-Agent": f"Headcount/{__version__}"}
    request = exchange.Request("POST", url, headers | signed_headers(key, message_id, body), body)
    try:
        reply = await asyncio.to_thread(exchange.send, request, WEBHOOK_SECONDS, networks)
    except TimeoutError:
        return Outcome(f"No answer came within {WEBHOOK_SECONDS} s.")
    except (Refused, OSError, HTTPException, ValueError) as error:
        return Outcome(str(error) if isinstance(error, Refused) else f"It could not be reached: {error}")
    if 200 <= reply.status < 300:
        return Outcome()
    wait = int(reply.retry_after) if reply.retry_after.isdecimal() and len(reply.retry_after) < 8 else 0
    # These are about the message, which must not hold up those behind it. Others are about the receiver.
    is_final = reply.status in (400, 413, 415, 422)
    return Outcome(f"It answered {reply.status}. {reply.text[:2000]}", is_final, timedelta(seconds=wait))


async def _through_apprise(job: object) -> Outcome:
    # Through a proxy, the address that is reached could not be checked.
    env = {name: value for name, value in environment.inherited().items() if not name.lower().endswith("_proxy")}
    pipe, nowhere = asyncio.subprocess.PIPE, asyncio.subprocess.DEVNULL
    process = await asyncio.create_subprocess_exec(
        *SENDER, stdin=pipe, stdout=pipe, stderr=nowhere, env=env, start_new_session=True
    )
    try:
        async with asyncio.timeout(SERVICE_SECONDS):
            said, _ = await process.communicate(msgspec.json.encode(job))
    except TimeoutError:
        return Outcome(f"No answer came within {SERVICE_SECONDS} s.")
    finally:
        if process.returncode is None:
            with suppress(ProcessLookupError):
                process.kill()
            await process.wait()
    error = said.decode(errors="replace").strip() or "The program that sends it failed."
    return Outcome(error if process.returncode else None)


def _private_parts(address: str) -> list[str]:
    """A service's error may quote the token, or a password, without the rest of the address."""
    parts = [address]
    with suppress(ValueError):
        url = urlsplit(address)
        parts += [url.password or "", *url.path.split("/"), *(value for _, value in parse_qsl(url.query))]
    return [each for part in parts for each in {part, unquote(part)} if len(each) >= 8]
