from headcount.cli.client.api import Json
from headcount.cli.command import Commands
from headcount.cli.output.words import Styled, counted
from headcount.cli.session import Session

app = Commands()

_LEADS = {"ok": Styled("ok    ", "green"), "warn": Styled("warn  ", "yellow"), "fail": Styled("FAIL  ", "red")}


@app.add("doctor")
def doctor(cli: Session) -> Json:
    """Check the installation and the live data, and say how to fix what is wrong. Exits with 1 on a failure."""
    diagnosis: Json = cli.api.get("/instance/doctor")
    for each in diagnosis["findings"]:
        cli.out.say(each["message"], lead=_LEADS[each["level"]])
        for example in each["examples"]:
            cli.out.say(example, lead="      - ")
        if each["fix"]:
            cli.out.say(each["fix"], lead="      Fix: ")
    levels = [each["level"] for each in diagnosis["findings"]]
    cli.out.paragraph(f"{counted(levels.count('fail'), 'failure')}, {counted(levels.count('warn'), 'warning')}.")
    cli.exit_code = int(diagnosis["level"] == "fail")
    return diagnosis
