"""Commands to suggest, written so that they work when pasted into another terminal."""

import shlex
import shutil
import sysconfig
from pathlib import Path

from headcount.base.home import Home


def start_command(home: Home) -> str:
    return "headcount up" if home == Home.locate() else f"headcount up --home {shlex.quote(str(home.path))}"


def things_to_try(home: Home, commands: list[str]) -> str:
    lines = [*_preparation(home), *(f"headcount {command}" for command in commands)]
    return "\n".join(["In another terminal, try:", *(f"  {line}" for line in lines)])


def _preparation(home: Home) -> list[str]:
    lines = []
    installed, on_path = Path(sysconfig.get_path("scripts"), "headcount"), shutil.which("headcount")
    if installed.exists() and not (on_path and installed.samefile(on_path)):
        lines.append(f"alias headcount={shlex.quote(shlex.quote(str(installed)))}")
    if home.path != Path("~/.headcount").expanduser():
        lines.append(f"export HEADCOUNT_HOME={shlex.quote(str(home.path))}")
    return lines
