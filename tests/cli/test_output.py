"""What a person and a pipe get to read."""

import re

import pytest

from headcount.cli.output.text import harmless, one_line
from tests.support.company import run_ended

HOSTILE = "[bold]a[/bold] :smile: \x1b]0;title\x07 \x1b[2J \x9b1A \u202e"
CONTROLS = "[\x00-\x08\x0b-\x1f\x7f-\x9f\u202e]"


def test_control_characters_are_spelled_out_and_colours_dropped():
    assert harmless("\x1b[31mred\x1b[0m\r\n\tnext\x1b[2J\x08") == "red\n\tnext\\x1b[2J\\x08"
    assert one_line("one\nACM-9  done") == "one ACM-9  done"


async def test_other_peoples_text_stays_text(cli, acme):
    agent = await acme.agent(f"Ada {HOSTILE}", script=r"printf '\033]0;owned\007[red]hello\n'")
    issue = await acme.issue(HOSTILE, description=HOSTILE, to=agent)
    await run_ended(acme.board, (await acme.runs())[0]["id"])
    await acme.comment(issue, HOSTILE)
    for command in (["issue", "list"], ["issue", "show", "1"], ["activity"], ["org"], ["run", "list"]):
        out = await cli(*command)
        assert "[bold]a[/bold] :smile:" in out
        assert not re.search(CONTROLS, out + await cli(*command, "--json"))
    assert not re.search(CONTROLS, await cli.refused("agent", "show", "nobody"))
    assert await cli("run", "log", (await acme.runs())[0]["id"]) == "\\x1b]0;owned\\x07[red]hello\n"


async def test_a_terminal_gets_rows_that_fit_and_a_pipe_gets_them_whole(cli, acme, request):
    title = "金床を作る " * 20 + "end"
    await acme.issue(title)
    assert (await cli("issue", "list")).splitlines()[1] == f"ACM-1  backlog  medium    {title}"
    request.getfixturevalue("terminal")
    row = (await cli("issue", "list")).splitlines()[1]
    assert row.startswith("ACM-1  backlog  medium    金床")
    assert row.endswith("…")
    assert len(row) + len(re.findall("[金床を作る]", row)) in (79, 80)


@pytest.mark.parametrize(("command", "option"), [(["issue", "list"], "--offset"), (["activity"], "--before")])
async def test_a_list_that_was_cut_says_how_to_go_on(cli, acme, command, option):
    for _ in range(3):
        await acme.issue()
    everything = await cli.json(*command)
    first = await cli.run(*command, "--limit", 2)
    cursor = re.search(rf"{option} (\d+)", first.err)[1]
    assert await cli.json(*command, option, cursor) == everything[2:]
    assert (await cli.run(*command, "--limit", len(everything))).err == ""


async def test_simulated_and_unpriced_costs_are_named_beside_every_total(cli, acme):
    ada, bob = await acme.agent("Ada"), await acme.agent("Bob")
    parent = await acme.issue("Parent")
    await acme.issue("Child", to=ada, parent=parent)
    run = await ada.next_run()
    await acme.spend(230, by=run, costStatus="simulated")
    await acme.spend(100, by=run)
    await acme.spend(0, by=run, costStatus="unpriced")
    await acme.spend(50, agent=bob)

    for line in ("dashboard", "company show", "agent list", "cost summary", "cost by goal", "budget show"):
        assert re.search(r"Of \$3.80, \$2.30 is simulated.*\n.*1 unpriced call", await cli(*line.split())), line
    for line in ("agent show ada", "issue show 1", "issue show 2", "run list", "run show ACM-2"):
        assert re.search(r"Of \$3.30, \$2.30 is simulated.*\n.*1 unpriced call", await cli(*line.split())), line
    assert "$3.80 part simulated + unpriced" in await cli("company", "list")
    assert not re.search("is simulated|unpriced call", await cli("agent", "show", "bob"))


async def test_refusals_and_warnings_go_to_stderr(cli, acme):
    assert await cli.refused("issue", "create", " ", "--json") == "Error: title: must not be blank\n"
    assert "must be one of" in await cli.refused("issue", "create", "A", "--priority", "urgent")
    result = await cli.run("agent", "create", "Ada", "--adapter", "claude_local", "--config", '{"chrome": true}')
    assert (result.code, result.err) == (0, "Warning: adapterConfig.chrome is ignored\n")


async def test_a_runtime_that_is_not_ready_fails_its_test(cli, acme):
    result = await cli.run("adapter", "test", "process", "--command", "no-such-program")
    assert result.code == 1
    assert "is not ready" in result.out


async def test_a_locale_without_the_character_gets_a_question_mark(programs, acme):
    await acme.issue("Café")
    result = await programs.start("issue", "list", PYTHONIOENCODING="ascii").ended()
    assert (result.code, result.out.split()[-1]) == (0, "Caf?")


@pytest.mark.parametrize("group", [(), ("cost",)])
async def test_a_list_of_commands_cuts_no_summary_off(cli, group):
    commands = (await cli(*group, "--help")).partition("Commands:")[2]
    assert commands
    assert "..." not in commands
