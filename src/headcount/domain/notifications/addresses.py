"""What each kind of channel takes as an address. No message here repeats one, since it is a secret."""

import re
from typing import NamedTuple
from urllib.parse import parse_qsl, urlsplit

from headcount.base.errors import Unprocessable
from headcount.domain.notifications.model import ChannelKind


class Form(NamedTuple):
    pattern: str
    example: str
    # Apprise has others, some of which read files or fetch URLs. None for any.
    options: tuple[str, ...] | None = ()


_FORMS: dict[ChannelKind, Form] = {
    "webhook": Form(r"https?://[^/?@#]+([/?].*)?", "https://example.com/hooks/headcount", None),
    "slack": Form(r"https://hooks\.slack\.com/services/\w+/\w+/\w+", "https://hooks.slack.com/services/T…/B…/…"),
    "discord": Form(
        r"https://discord(app)?\.com/api/webhooks/\d+/[\w-]+(\?.*)?",
        "https://discord.com/api/webhooks/…/…",
        ("thread",),
    ),
    "ntfy": Form(r"https?://[^/?#]+/[\w-]{1,64}(\?.*)?", "https://ntfy.sh/TOPIC", ("token", "priority")),
    "email": Form(
        r"mailtos?://[^/?#]+/?\?(.*&)?to=[^&]+(@|%40).+",
        "mailtos://USER:PASSWORD@smtp.example.com:587?from=me@example.com&to=you@example.com",
        ("to", "from", "cc", "bcc", "reply", "name", "mode", "user", "pass", "smtp"),
    ),
    "apprise": Form(r"[a-z][a-z0-9]+://.+", "tgram://TOKEN/CHAT", None),
}


def checked_host(kind: ChannelKind, address: str) -> str:
    """What may be shown of an address. Raises Unprocessable."""
    form = _FORMS[kind]
    refusal = Unprocessable(f"address: for {kind}, it must look like {form.example}", code="invalid_address")
    if not re.fullmatch(form.pattern, address) or re.search(r"[^!-~]|\\", address):
        raise refusal
    if kind == "apprise":
        # Where a host would be, many services have their token.
        return address.partition(":")[0]
    try:
        parts = urlsplit(address)
        host = (parts.hostname or "").encode("idna").decode() if parts.port != 0 else ""
    except ValueError:
        host = ""
    if not host:
        raise refusal
    # Apprise also splits at a semicolon.
    options = {name.lower() for name, _ in parse_qsl(parts.query.replace(";", "&"), keep_blank_values=True)}
    if form.options is not None and options - set(form.options):
        allowed = ", ".join(form.options)
        raise Unprocessable(f"address: for {kind}, the options after ? are {allowed}.", code="invalid_address")
    return host
