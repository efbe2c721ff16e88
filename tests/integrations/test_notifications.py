import asyncio
import email
import email.policy
import sys
from contextlib import closing
from dataclasses import replace

import pytest
from aiosmtpd.smtp import SMTP

from headcount.base.home import Home
from headcount.base.signals import NOTIFICATIONS
from headcount.client import verify
from headcount.integrations.notifications import sending
from headcount.runtimes.http.addresses import Refused, require_allowed
from headcount.server.serve import running_server
from tests.support.people import join
from tests.support.receiver import Receiver
from tests.support.secrets import places_holding
from tests.support.waiting import between_passes, until


@pytest.fixture
def setting_overrides():
    return {"public_url": "https://hq.example.com"}


@pytest.fixture
def receiver():
    with closing(Receiver().start()) as started:
        yield started


class Channel:
    def __init__(self, api, record, server):
        self._api, self._server = api, server
        self.record, self.path = record, f"/notification-channels/{record['id']}"

    async def history(self):
        """Oldest first. Asking stands in for the loop's tick."""
        self._server.database.signals.notify(NOTIFICATIONS)
        return (await self._api.get(f"{self.path}/deliveries", limit=1000))[::-1]

    async def reaches(self, *states):
        """Its history, once each message has this status and number of attempts."""

        async def so():
            history = await self.history()
            return [(each["status"], each["attempts"]) for each in history] == list(states) and history

        return await until(so, f"the history to be {states}")


SENT = ("delivered", 1)


@pytest.fixture
def channel_of(acme, server, receiver):
    async def make(kind="webhook", address=None, *, by=None, **fields):
        api, body = (
            by or acme.board,
            {"name": "Mine", "kind": kind, "address": address or f"{receiver.url}/hook/s3cr3t"},
        )
        return Channel(api, await api.post(f"{acme.path}/notification-channels", **body, **fields), server)

    return make


async def test_a_signed_webhook_tells_once_of_each_new_need_with_its_link(acme, channel_of, receiver, server, settings):
    await acme.issue("Known already", status="todo")
    channel = await channel_of()
    ceo = await acme.agent("Ceo", role="ceo")
    hire = await (await ceo.key()).post(f"{acme.path}/agent-hires", name="Hopeful")
    await channel.reaches(SENT)
    issue = await acme.issue("Order coal", status="todo")
    await channel.reaches(SENT, SENT)
    await acme.update(issue, title="Order more coal")
    await acme.board.post(f"{channel.path}/test")
    await channel.reaches(SENT, SENT, SENT)

    secret = channel.record["signingSecret"]
    first, second, third = (verify(secret, each.headers, each.body) for each in receiver.requests)
    assert first["url"] == f"https://hq.example.com/ACM/approvals/{hire['approval']['id']}"
    assert (second["title"], second["url"]) == (
        "Unassigned: ACM-2 Order coal",
        "https://hq.example.com/ACM/tasks/ACM-2",
    )
    assert (second["data"]["issueId"], third["type"]) == (issue["id"], "test")
    for hidden in (secret, "hook/s3cr3t"):
        assert await places_holding(hidden, server, settings.home) == []


async def test_failures_back_off_keep_the_order_and_reach_the_inbox(acme, channel_of, receiver, clock, server):
    receiver.replies["hook"] = (503, "Down for repairs", {})
    channel = await channel_of(needs=[], events=["goal.*"])
    for title in ("First", "Second"):
        await acme.goal(title)
    for attempts, pause in enumerate((10, 20, 40, 80, 160), 1):
        first, _ = await channel.reaches(("pending", attempts), ("pending", 0))
        assert len(receiver.requests) == attempts
        if attempts == 5:
            assert [(item["kind"], item["detail"]) for item in await acme.inbox()] == [
                ("notification_failed", "It answered 503. Down for repairs")
            ]
            del receiver.replies["hook"]
        await between_passes(server)
        clock.advance(seconds=pause - 2)
        assert first["nextAttemptAt"] > clock.now.isoformat()
        clock.advance(seconds=2)
    await channel.reaches(("delivered", 6), SENT)
    assert [each.json["data"]["details"]["title"] for each in receiver.requests] == ["First"] * 6 + ["Second"]
    assert {each.headers["webhook-id"] for each in receiver.requests[:6]} == {first["id"]}
    assert await acme.inbox() == []


async def test_a_message_is_dropped_once_settled_or_given_up_and_can_be_sent_again(acme, channel_of, receiver, clock):
    receiver.replies["hook"] = (500, "", {})
    channel = await channel_of(events=["goal.created"])
    issue = await acme.issue(status="todo")
    await channel.reaches(("pending", 1))
    await acme.update(issue, status="backlog")
    await acme.goal()
    await channel.reaches(("dropped", 1), ("pending", 1))
    clock.advance(hours=25)
    _, failed = await channel.reaches(("dropped", 1), ("failed", 1))
    del receiver.replies["hook"]
    await acme.board.post(f"{channel.path}/deliveries/{failed['id']}/retry")
    await channel.reaches(("dropped", 1), ("delivered", 2))


@pytest.mark.slow
async def test_a_burst_is_summed_up_and_two_servers_send_each_event_once(
    acme, channel_of, receiver, settings, clock, tmp_path
):
    channel = await channel_of(events=["issue.created"])
    for number in range(110):
        await acme.issue(f"Task {number}", status="todo")
    second_settings = replace(settings, home=Home(tmp_path / "second"), tick_seconds=0.01)
    second_settings = replace(second_settings, master_key=settings.home.master_key_file.read_text().strip())
    async with running_server(second_settings, clock):
        await channel.reaches(*[SENT] * 121)
    sent = [each.json for each in receiver.requests]
    assert len(sent) == 121
    events = [each["data"]["details"]["title"] for each in sent if each["type"] == "issue.created"]
    assert events == [f"Task {number}" for number in range(110)]
    assert [each["title"] for each in sent if each["type"] == "inbox.more"] == ["100 more things need you"]


async def test_a_receiver_that_hangs_holds_up_no_other(acme, channel_of, receiver):
    receiver.replies["stuck"] = receiver.never
    await channel_of(address=f"{receiver.url}/stuck")
    working = await channel_of()
    await acme.issue(status="todo")
    await working.reaches(SENT)


SERVICES = {
    "slack": "https://hooks.slack.com/services/T0000/B0000/abcdefghijkl",
    "discord": "https://discord.com/api/webhooks/123456789012345678/abcdefghijkl",
}
# Apprise knows only these services' own hosts.
REDIRECTED = """
from apprise.plugins import discord, slack
from headcount.integrations.notifications.apprise_sender import main
slack.NotifySlack.webhook_url, discord.NotifyDiscord.notify_url = "{0}/slack", "{0}/discord"
main()
"""


@pytest.mark.parametrize("kind", ["slack", "discord", "ntfy"])
async def test_a_service_gets_the_link_and_words_that_call_nobody(acme, channel_of, receiver, monkeypatch, kind):
    monkeypatch.setattr(sending, "SENDER", (sys.executable, "-c", REDIRECTED.format(receiver.url)))
    receiver.replies["slack"] = (200, "ok", {})
    channel = await channel_of(kind, SERVICES.get(kind, f"{receiver.url}/my-topic"))
    await acme.issue("<!channel> @everyone [pay](https://evil.example)", status="todo")
    await channel.reaches(SENT)
    (request,) = receiver.requests
    text = str(request.json)
    assert "[Acme] Unassigned: ACM-1" in text.replace("\\", "")
    assert "https://hq.example.com/ACM/tasks/ACM-1" in text
    if kind == "ntfy":
        assert (request.json["topic"], request.headers["x-click"]) == (
            "my-topic",
            "https://hq.example.com/ACM/tasks/ACM-1",
        )
    else:
        assert not [mark for mark in ("<!channel", "@everyone", "](https://evil") if mark in text]


async def test_an_email_reaches_a_real_smtp_server(acme, channel_of):
    received = []

    class Mailbox:
        async def handle_DATA(self, _server, _session, envelope):  # noqa: N802
            received.append(
                (envelope.rcpt_tos, email.message_from_bytes(envelope.content, policy=email.policy.default))
            )
            return "250 OK"

    async with await asyncio.get_running_loop().create_server(
        lambda: SMTP(Mailbox(), hostname="mx"), "127.0.0.1"
    ) as mx:
        port = mx.sockets[0].getsockname()[1]
        channel = await channel_of("email", f"mailto://127.0.0.1:{port}?from=hq@example.com&to=me@example.com")
        await acme.issue("Café <b>", status="todo")
        await channel.reaches(SENT)
    ((recipients, mail),) = received
    assert (recipients, mail["Subject"]) == (["me@example.com"], "[Acme] Unassigned: ACM-1 Café <b>")
    assert (mail.get_content_type(), mail.get_content().split()[-1]) == (
        "text/plain",
        "https://hq.example.com/ACM/tasks/ACM-1",
    )


@pytest.mark.parametrize("kind", ["webhook", "ntfy"])
async def test_only_an_owner_of_the_server_can_have_its_own_machine_called(acme, channel_of, receiver, kind):
    admin, path = await join(acme, "admin"), f"{acme.path}/notification-channels"
    refusal = await admin.api.post(path, name="Mine", kind=kind, address=f"{receiver.url}/topic", expect=422)
    assert "not a public address" in refusal["error"]
    channel = await channel_of(kind, f"{receiver.url.replace('127.0.0.1', 'localhost')}/topic", by=admin.api)
    await admin.api.post(f"{channel.path}/test")
    (failed,) = await channel.reaches(("failed", 1))
    assert ("not a public address" in failed["lastError"], receiver.requests) == (True, [])


def test_without_networks_only_public_addresses_pass():
    require_allowed("example.com", ["93.184.216.34"], None)
    for address in ("127.0.0.1", "::ffff:127.0.0.1", "::1", "10.0.0.1", "169.254.169.254"):
        with pytest.raises(Refused):
            require_allowed("example.com", [address], None)


async def test_an_address_is_checked_and_cannot_be_changed_through_its_secret(acme, channel_of, receiver):
    for kind, address in [
        ("slack", f"{receiver.url}/services/a/b/c"),
        ("ntfy", f"{receiver.url}/topic?attach=notes.txt"),
        ("email", "mailto://localhost?from=a@example.com"),
        ("webhook", "file:///tmp/hook"),
    ]:
        refusal = await acme.board.post(
            f"{acme.path}/notification-channels", name="x", kind=kind, address=address, expect=422
        )
        assert (refusal["code"], address in refusal["error"]) == ("invalid_address", False)
    channel = await channel_of()
    assert receiver.url in (await acme.goal(f"See {receiver.url}/hook/s3cr3t"))["title"]
    await acme.board.post(f"/secrets/{channel.record['addressSecretId']}/rotate", value=f"{receiver.url}/elsewhere")
    await acme.board.post(f"{channel.path}/test")
    await channel.reaches(("failed", 1))
    assert receiver.requests == []


async def test_a_member_has_only_their_own_channels_and_hears_only_of_their_own_needs(acme, channel_of, server):
    member = await join(acme, "member")
    owners, own = await channel_of(), await channel_of(address="https://localhost/hook", by=member.api)
    assert [each["id"] for each in await member.api.get(f"{acme.path}/notification-channels")] == [own.record["id"]]
    await member.api.patch(owners.path, enabled=False, expect=404)
    await member.api.get(f"{owners.path}/deliveries", expect=404)
    ceo = await acme.agent("Ceo", role="ceo")
    await (await ceo.key()).post(f"{acme.path}/agent-hires", name="Hopeful")
    await acme.issue("Sign it", assigneeUserId=member.id)
    assert [each["title"] for each in await own.reaches(("pending", 1))] == ["Yours to do: ACM-1 Sign it"]
    assert [each["title"] for each in await owners.reaches(SENT)] == ["Approve a hire: Hire Hopeful"]
