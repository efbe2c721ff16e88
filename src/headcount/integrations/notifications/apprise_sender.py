"""Sends one message through Apprise, as a process of its own: the job on stdin, and any error on stdout.

That keeps the library out of the server's memory, and lets every connection that it makes be checked.
"""

import json
import re
import socket
import sys
from collections.abc import Sequence
from typing import Any
from urllib.parse import quote, urlsplit

import apprise

from headcount.runtimes.http.addresses import Refused, require_allowed

_NO_WIDTH = "\u200b"


def url_for(kind: str, address: str, link: str) -> str:
    joiner = "&" if "?" in address else "?"
    if kind == "ntfy":
        # Unless told, Apprise takes a host that it does not like for a topic of the public service.
        return f"ntfy{address.removeprefix('http')}{joiner}mode=private&image=no&click={quote(link, safe='')}"
    if kind == "email":
        # Unless told, it takes the host for the domain of an address, and guesses at the server.
        server = "" if "smtp=" in address else f"&smtp={urlsplit(address).hostname}"
        return f"{address}{server}&format=text"
    return {"slack": f"{address}?image=no&footer=no", "discord": f"{address}{joiner}avatar=no"}.get(kind, address)


def inert(text: str) -> str:
    """An agent's words must not call a whole channel, or pass a link off as something else."""
    return re.sub(r"<(?=\S)|@(?=\w)|\](?=\()", rf"\g<0>{_NO_WIDTH}", text)


def _guard(private_networks: Sequence[str] | None, refusals: list[str]) -> None:
    def check(event: str, arguments: tuple[Any, ...]) -> None:
        if event in ("socket.connect", "socket.sendto") and isinstance(arguments[1], tuple):
            host = arguments[1][0]
            try:
                require_allowed(host, [str(each[4][0]) for each in socket.getaddrinfo(host, None)], private_networks)
            except Refused as refusal:
                refusals.append(str(refusal))
                raise PermissionError from None

    sys.addaudithook(check)


def send(job: dict[str, Any]) -> str | None:
    """Why it failed, if it did."""
    refusals: list[str] = []
    _guard(job["privateNetworks"], refusals)
    sender = apprise.Apprise(asset=apprise.AppriseAsset(app_id="Headcount", app_desc="Headcount", async_mode=False))
    if not sender.add(url_for(job["kind"], job["address"], job["link"])):
        return "Apprise cannot use this address. Check it against the service's own."
    title, body = job["title"], job["body"]
    if job["kind"] not in ("email", "ntfy"):
        title, body = inert(title), inert(body)
    result = sender.notify(f"{body}\n\n{job['link']}".strip(), title, body_format=apprise.NotifyFormat.TEXT)
    if result:
        return None
    return " ".join(dict.fromkeys(refusals or [entry.message for entry in result.logs()])) or "The service refused it."


def main() -> None:
    error = send(json.load(sys.stdin))
    print(error or "")
    sys.exit(bool(error))


if __name__ == "__main__":
    main()
