import re
import shlex

TAGS = ("Unattended",)
UNREACHED = ()
# So that a run which ends without a word is followed up at once.
SETTINGS = {"continue_after_sec": 0}
# It quotes the test agent's script.
VERBATIM = ("agent show",)

BRAKES = {
    "pause --now": "Paused all of Headcount. Its running runs are stopped",
    "company update --max-runs 9 --max-runs-without-progress 1 --allowance 50": "Updated Acme",
    "company show": "Runs at once 9 Without progress 1 run in a row on an issue Allowance 50 runs",
    "agent update boss --timer 2h --context thin --cheap-model small --account Team": "Updated Boss",
    "agent show boss": "every 2h Ticks are skipped, at no cost, because Boss is paused with all of Headcount. "
    "Context thin Cheap model small Account Team",
    "agent update boss --timer none --cheap-model none --account none": "Updated Boss",
    "project create Shop": "Created",
    "issue create Tidy --role engineer --project shop": "ACM-1: todo, assigned to Ada",
    "issue create Grow": "ACM-2",
    "issue assign 2 --role qa --allowance 1": "ACM-2: todo, assigned to Mute",
    "why 1": "All of Headcount is paused",
    "dashboard": "all of Headcount: headcount resume",
    "project pause shop --now": "Paused the project Shop",
    "project list": "paused (backlog)",
    "company pause --now": "Paused Acme",
    "resume": "Resumed",
    "company resume": "is active",
    "issue show 1": "Command headcount project resume Shop",
    "project resume shop": "Resumed",
}
IN_A_RUN = {"issue escalate 1 'Which broom?'": "Asked the board for help"}
# A word in braces is the id that the inbox gives in that command.
HELD = {
    "inbox": "Which broom? headcount escalation retry",
    "escalation list": "Ada needs help",
    "escalation show 1": "Holds up ACM-1 Tidy",
    "escalation retry {escalation}": "Broken will try again",
    "why --run ACM-2": "was started by the board",
    "chain show 2": "Runs 1 of 1",
    "chain continue {chain} --runs 1": "1 of 2 runs",
    "why 2": "headcount issue continue ACM-2",
    "issue stop 2": "Stopped ACM-2, which is now in the backlog",
    "chain stop 2": "Stopped the chain",
    "issue continue 3": "ACM-3 goes on",
    "hold list": "Limited resets 2031-03-14",
    "dashboard --company acme": "On hold Limited: resets",
    "hold lift limited": "Lifted the hold on Limited",
    "activity --limit 1000": "Ada needs help on ACM-1, which goes to the board",
}
COMMANDS = [*BRAKES, *IN_A_RUN, *HELD]


async def take_tour(cli, acme, visit, folder):
    await acme.agent("Boss")
    ada, mute = await acme.agent("Ada", role="engineer"), await acme.agent("Mute", role="qa", script="true")
    ids = {}

    async def visit_all(lines):
        for line, expected in lines.items():
            await visit(shlex.split(line.format(**ids)), expected)

    await visit_all(BRAKES)
    cli.enter(run := await ada.next_run())
    await visit_all(IN_A_RUN)
    cli.leave()
    await run.finish()

    circling = await acme.issue("Circle", to=mute)
    broken = await acme.agent("Broken", adapterConfig={"command": "no-such-program"})
    limited = await acme.agent("Limited", script="echo 'Retry-After: 3600' >&2; exit 75")
    await acme.held_for(await acme.issue(to=broken), "agent_failing")
    await acme.held_for(await acme.issue(to=limited), "rate_limit")
    for issue, reason in ((await acme.read({"id": "ACM-2"}), "chain_spent"), (circling, "no_progress")):
        await acme.held_for(issue, reason)
    ids |= dict(re.findall(r"headcount (chain|escalation) \w+ (\w+)", await cli("inbox")))
    await visit_all(HELD)
