import re
from collections.abc import Mapping
from typing import Annotated, Any, ClassVar, Literal

import msgspec
from msgspec import Meta, field

from headcount.runtimes import templates
from headcount.runtimes.coding.config import LongText
from headcount.runtimes.contract import AdapterConfig, EnvValue
from headcount.runtimes.http.config import MAX_TEMPLATE_BYTES, Url, check_header_name, check_url
from headcount.runtimes.local import SilenceLimit, TimeLimit

Credential = Annotated[str, Meta(max_length=4000)]
# They are joined with bars and commas in what the device signs.
Word = Annotated[str, Meta(max_length=100, pattern=r"^[A-Za-z0-9._+-]*$")]

_OUR_PARAMETERS = {
    "sessionKey": "Use the settings `sessionKeyStrategy` and `sessionKey`",
    "sessionId": "It follows from the session's key",
    "idempotencyKey": "It follows from the run",
    "agentId": "Use the setting `agentId`",
}
_OUR_HEADERS = re.compile("host|connection|upgrade|content-length|transfer-encoding|sec-websocket-.*", re.IGNORECASE)


class OpenClawConfig(AdapterConfig, kw_only=True):
    ignored = frozenset(
        {"waitTimeoutMs", "autoPairOnFirstConnect", "claimedApiKeyPath", "workspaceRuntime"}
        | {"paperclipSkillSync", "paperclipRuntimeSkills"}
    )
    unused = frozenset({"cwd", "env"})
    aliases: ClassVar[Mapping[str, str]] = {"token": "authToken", "paperclipApiUrl": "apiUrl"}

    url: Annotated[Url, Meta(title="URL", description="The gateway, such as ws://127.0.0.1:18789.")] = ""
    auth_token: Annotated[Credential, Meta(title="Token", description="The gateway's token. Never shown again.")] = ""
    password: Annotated[Credential, Meta(description="For a gateway that has one in place of a token.")] = ""
    agent_id: Annotated[
        str,
        Meta(
            max_length=64,
            title="OpenClaw agent",
            description="Which of the gateway's agents does the work. It may do all that the gateway lets it.",
        ),
    ] = ""
    instructions: Annotated[LongText, Meta(description="Standing instructions for every run.")] = ""
    prompt_template: Annotated[
        LongText, Meta(description="Added to each run's prompt. It may name facts such as {{agent.name}}.")
    ] = ""
    api_url: Annotated[
        Url, Meta(title="Callback URL", description="Where the agent reaches Headcount, if it is on another machine.")
    ] = ""
    session_key_strategy: Annotated[
        Literal["issue", "fixed", "run"],
        Meta(description="A conversation for each issue, a fixed one for everything, or a new one for each run."),
    ] = "issue"
    session_key: Annotated[
        str,
        Meta(max_length=200, pattern=r"^[!-~]*$", description="The fixed conversation's name. By default, its own."),
    ] = ""
    headers: Annotated[
        dict[str, EnvValue],
        Meta(max_length=50, description="For a proxy in front of the gateway. Values are never shown again."),
    ] = {}
    payload_template: Annotated[
        dict[str, Any],
        Meta(max_length=50, description="More parameters of the gateway's `agent` request, such as `thinking`."),
    ] = {}
    device_private_key_pem: Annotated[
        Credential, Meta(title="Device key", description="An Ed25519 key in PEM, in place of this server's own.")
    ] = ""
    device_token: Annotated[Credential, Meta(description="A token that the gateway issued to that device.")] = ""
    disable_device_auth: Annotated[
        bool, Meta(description="Connect as no device. Most gateways then allow nothing.")
    ] = False
    role: Annotated[Word, Meta(description="The role that is asked of the gateway.")] = "operator"
    scopes: Annotated[
        list[Word], Meta(max_length=20, description="What Headcount asks to do there. A run needs to read and write.")
    ] = field(default_factory=lambda: ["operator.read", "operator.write"])
    client_id: Annotated[Word, Meta(description="One of the kinds of client that the gateway knows.")] = "cli"
    client_mode: Annotated[Word, Meta(description="One of the modes that the gateway knows.")] = "cli"
    client_version: Annotated[Word, Meta(description="Shown by the gateway. By default, Headcount's version.")] = ""
    device_family: Annotated[Word, Meta(description="Shown by the gateway in its list of devices.")] = ""
    timeout_sec: TimeLimit = 4 * 3600
    silence_timeout_sec: SilenceLimit = 30 * 60
    grace_sec: Annotated[
        int, Meta(ge=1, le=600, description="Seconds that the gateway is given to abort a run that is stopped.")
    ] = 15

    def __post_init__(self) -> None:
        if self.url:
            check_url("url", self.url, ("ws", "wss"))
        if not re.fullmatch("[a-z0-9_-]*", self.agent_id):
            raise ValueError("`agentId` may have only small letters, digits, dashes and underscores")
        if self.api_url:
            check_url("apiUrl", self.api_url)
        for name in self.headers:
            check_header_name(name)
            if _OUR_HEADERS.fullmatch(name):
                raise ValueError(f"Headcount sets the header {name} itself")
        if taken := [name for name in _OUR_PARAMETERS if name in self.payload_template]:
            raise ValueError(f"`payloadTemplate` cannot set {taken[0]}. {_OUR_PARAMETERS[taken[0]]}")
        if len(msgspec.json.encode(self.payload_template)) > MAX_TEMPLATE_BYTES:
            raise ValueError(f"`payloadTemplate` must be at most {MAX_TEMPLATE_BYTES:,} bytes of JSON")
        templates.check_json(self.payload_template, "payloadTemplate")
        templates.check(self.prompt_template, "promptTemplate")
