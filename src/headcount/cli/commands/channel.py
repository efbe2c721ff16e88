import time
from typing import Annotated, Literal

from headcount.cli import inputs
from headcount.cli.client.api import Json
from headcount.cli.client.matching import pick, short_id
from headcount.cli.command import Commands
from headcount.cli.commands.secret import read_value
from headcount.cli.inputs import NULL, argument, flag, given, option
from headcount.cli.output.printer import Cell, Columns
from headcount.cli.output.words import Styled, created, moment, state
from headcount.cli.session import Session

app = Commands("channel", "Hear when something needs you: Slack, Discord, ntfy, email or a webhook.")

ChannelName = Annotated[str, argument("CHANNEL", "A name, or the start of one.")]
Needs = Annotated[list[str] | None, option("KIND", "Only these kinds of inbox item, or all, or none; repeatable.")]
Events = Annotated[
    list[str] | None, option("ACTION", "For a webhook: also these of the log, such as issue.*, or none.", "--event")
]

_TEST_PATIENCE_SEC = 90


def _find(cli: Session, name: str) -> Json:
    return pick("channel", name, list(cli.api.every(f"{cli.names.company_path}/notification-channels")))


def _path(cli: Session, name: str) -> str:
    return f"/notification-channels/{_find(cli, name)['id']}"


def _filters(needs: list[str] | None, events: list[str] | None) -> Json:
    def chosen(typed: str | None) -> object:
        return typed and {"all": NULL, "none": []}.get(typed, typed.split(","))

    return given(needs=chosen(inputs.choices(needs)), events=chosen(inputs.choices(events)))


def _address() -> str:
    return read_value(None, "Address", "as in `echo URL | headcount channel …`")


def _show_secret(cli: Session, channel: Json) -> None:
    if channel["signingSecret"]:
        cli.out.raw(f"Signing secret: {channel['signingSecret']}\n")
        cli.out.say("Copy it now. It is not shown again.")


def _health(channel: Json) -> Cell:
    if not channel["enabled"]:
        return "off"
    return Styled(f"failing: {channel['lastError']}", "red") if channel["lastError"] else "on"


@app.add("list")
def list_channels(cli: Session) -> list[Json]:
    """List your channels, or as an admin everyone's."""
    channels = list(cli.api.every(f"{cli.names.company_path}/notification-channels"))
    columns: Columns = {
        "CHANNEL": lambda channel: channel["name"],
        "KIND": lambda channel: channel["kind"],
        "HOST": lambda channel: channel["host"],
        "FOR": lambda channel: cli.names.person_name(channel["userId"]),
        "STATE": _health,
    }
    cli.out.table(columns, channels, empty="No channels. To add one: headcount channel add --help")
    return channels


@app.add("add")
def add(
    cli: Session,
    kind: Annotated[
        Literal["slack", "discord", "ntfy", "email", "webhook", "apprise"],
        argument("KIND", "slack, discord, ntfy, email, webhook or apprise."),
    ],
    name: Annotated[str, argument("NAME", "What to call it. The address is never an argument.")],
    needs: Needs = None,
    events: Events = None,
    idempotency_key: inputs.IdempotencyKey = None,
) -> Json:
    """Add a channel. Its address is a secret, and is read from stdin or a prompt."""
    path, body = f"{cli.names.company_path}/notification-channels", given(idempotencyKey=idempotency_key)
    channel: Json = cli.api.post(path, body | _filters(needs, events) | given(kind=kind, name=name, address=_address()))
    cli.out.say(f"{created(channel)} the channel {channel['name']}. `headcount channel test` tries it.")
    _show_secret(cli, channel)
    return channel


@app.add("update")
def update(
    cli: Session,
    name: ChannelName,
    new_name: Annotated[str | None, option("NAME", "A new name.", "--name")] = None,
    new_address: Annotated[bool, flag("--new-address", "Read another address from stdin or a prompt.")] = False,
    needs: Needs = None,
    events: Events = None,
    enabled: Annotated[bool | None, flag("--on/--off", "Whether it sends.")] = None,
) -> Json:
    """Change a channel, or turn it on or off."""
    path, body = _path(cli, name), given(name=new_name, enabled=enabled) | _filters(needs, events)
    channel: Json = cli.api.patch(path, body | given(address=_address() if new_address else None))
    cli.out.say(f"Updated the channel {channel['name']}.")
    return channel


@app.add("test")
def test(cli: Session, name: ChannelName) -> Json:
    """Send a test message, and say how it went."""
    path = _path(cli, name)
    delivery: Json = cli.api.post(f"{path}/test")
    deadline, error = time.monotonic() + _TEST_PATIENCE_SEC, None
    while delivery["status"] == "pending" and not error and time.monotonic() < deadline:
        time.sleep(0.2)
        history = cli.api.get(f"{path}/deliveries", limit=200)
        delivery = next((each for each in history if each["id"] == delivery["id"]), delivery)
        # An earlier message that fails again holds this one up.
        error = next(
            (m["lastError"] for m in history if m["updatedAt"] >= delivery["createdAt"] and m["lastError"]), None
        )
    cli.exit_code = int(delivery["status"] != "delivered")
    cli.out.say(Styled(f"Not delivered. {error or 'It is still waiting.'}", "red") if cli.exit_code else "Delivered.")
    return delivery


@app.add("history")
def history(cli: Session, name: ChannelName, limit: inputs.Limit = 50, offset: inputs.Offset = 0) -> list[Json]:
    """List its messages, newest first."""
    deliveries = cli.page(f"{_path(cli, name)}/deliveries", limit, offset)
    columns: Columns = {
        "ID": lambda delivery: short_id(delivery["id"]),
        "WHEN": lambda delivery: moment(delivery["createdAt"]),
        "STATUS": lambda delivery: state(delivery["status"]),
        "TRIES": lambda delivery: delivery["attempts"],
        "MESSAGE": lambda delivery: delivery["title"],
        "ERROR": lambda delivery: delivery["lastError"],
    }
    cli.out.table(columns, deliveries, empty="Nothing has been sent yet.")
    return deliveries


@app.add("retry")
def retry(cli: Session, name: ChannelName, message: Annotated[str, argument("ID", "From its history.")]) -> Json:
    """Send a message again."""
    path = f"{_path(cli, name)}/deliveries"
    delivery: Json = cli.api.post(f"{path}/{pick('message', message, list(cli.api.every(path)))['id']}/retry")
    cli.out.say(f"Queued again: {delivery['title']}")
    return delivery


@app.add("rotate")
def rotate(cli: Session, name: ChannelName) -> Json:
    """Give a webhook a new signing secret."""
    channel: Json = cli.api.post(f"{_path(cli, name)}/rotate-secret")
    _show_secret(cli, channel)
    return channel


@app.add("delete")
def delete(cli: Session, name: ChannelName, yes: inputs.Yes = False) -> Json:
    """Delete a channel, with its history."""
    channel = _find(cli, name)
    cli.confirm(f"Delete the channel {channel['name']}?", yes=yes)
    deleted: Json = cli.api.delete(f"/notification-channels/{channel['id']}")
    cli.out.say(f"Deleted the channel {channel['name']}.")
    return deleted
