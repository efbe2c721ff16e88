import shlex

TAGS = ("Packages",)
# For a browser. The command makes its own zip, so that it can also list what was left out.
UNREACHED = ("GET /companies/{companyId}/export.zip",)
VERBATIM = ()
COMMANDS = {
    "starters": "support-desk 3",
    "import research-desk --starter --into acme --dry-run": "create agent Editor",
    "import research-desk --starter --into acme": "Imported 2 skills, 3 agents",
    "set-up --show": "Editor to choose $20.00",
    "set-up --runtime external --budget editor=5": "Editor external $5.00",
    "export {folder}/kept --issues": "Left out",
    "export {folder}/kept --overwrite --without skills": "Not asked for: skills, issues",
    "export {folder}/kept.zip": "Wrote",
    "import {folder}/kept --into acme --on-collision skip": "Imported nothing new",
    "import {folder}/kept.zip --name Copy": "into Copy",
}


async def take_tour(cli, acme, visit, folder):
    for command, expected in COMMANDS.items():
        await visit([word.format(folder=folder) for word in shlex.split(command)], expected)
    assert not (folder / "kept" / "tasks").exists()
