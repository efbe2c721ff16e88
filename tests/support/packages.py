"""Packages written by a test, and the calls that take them in and out."""

import base64
import io
import os
import zipfile
from pathlib import Path

from tests.support.company import Company

SHARED = Path(os.environ.get("HEADCOUNT_SHARED") or Path(__file__).parents[3] / "shared")


def page(body="", **fields):
    return "---\n" + "".join(f"{key}: {value}\n" for key, value in fields.items()) + f"---\n\n{body}\n"


CAFE = {
    "COMPANY.md": page(
        "About us.", name="Café", description='"Serves: coffee"', slug="cafe", license="MIT", goals="[Brew well]"
    ),
    "LICENSE": "Copyright the authors\n",
    "agents/ceo/AGENTS.md": page("Lead.\n\nKindly.", name="Zoë", title="Chief", reportsTo="null"),
    "agents/cook/AGENTS.md": page("Cook.", name="José Núñez", reportsTo="ceo", skills="[brewing]"),
    "agents/aide/AGENTS.md": page("Help.", name="Aide", reportsTo="cook", authors="[{name: Kim}]"),
    "projects/menu/PROJECT.md": page("The menu.", name="Menu", owner="cook"),
    "projects/menu/tasks/taste/TASK.md": page("Taste it.", name="Taste", assignee="aide"),
    "tasks/open/TASK.md": page("Open up.", name="Open", assignee="cook", recurring="true"),
    "skills/brewing/SKILL.md": page("Grind.", name="brewing", description="Use for coffee"),
    ".paperclip.yaml": """schema: paperclip/v1
agents:
  cook:
    budgetMonthlyCents: 500
routines:
  open:
    triggers:
      - kind: schedule
        cronExpression: "0 7 * * *"
""",
}


def inline(files):
    def encoded(file):
        return {"data": base64.b64encode(file).decode()} if isinstance(file, bytes) else file

    return {"type": "inline", "files": {path: encoded(file) for path, file in files.items()}}


def zipped(files):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for path, content in files.items():
            archive.writestr(path, content)
    return {"type": "zip", "data": base64.b64encode(buffer.getvalue()).decode()}


def _body(files, into, options):
    target = {"mode": "existing_company", "companyId": into.id} if into else {}
    return {"source": files if "type" in files else inline(files), "target": target, **options}


async def preview(board, files, into=None, **options):
    return await board.post("/companies/import/preview", **_body(files, into, options))


async def take_in(board, files, into=None, **options):
    return await board.post("/companies/import", **_body(files, into, options))


async def imported(board, files, folder=None, **options):
    return Company(board, (await take_in(board, files, **options))["company"], folder)


async def exported(company, **include):
    """Without the prefix, which two companies of one server cannot share."""
    files = (await company.board.post(f"{company.path}/export", include={"issues": True, **include}))["files"]
    lines = files[".headcount.yaml"].splitlines(keepends=True)
    return files | {".headcount.yaml": "".join(line for line in lines if not line.startswith("  issuePrefix:"))}


async def set_up(company, **choices):
    waiting = await company.board.get(f"{company.path}/set-up")
    usual = {
        "defaults": {"adapterType": "external", "budgetMonthlyCents": 0},
        "acceptCommands": waiting["commandsDigest"],
    }
    return await company.board.post(f"{company.path}/set-up", **usual | choices)


async def by_name(company, things="agents"):
    return {each.get("name") or each["title"]: each for each in await company.board.get(f"{company.path}/{things}")}
