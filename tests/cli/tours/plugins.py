import shlex

from tests.support.plugins import write_plugin
from tests.support.secrets import store_secret

TAGS = ("Plugins",)
UNREACHED = ()
VERBATIM = ()
COMMANDS = {
    "plugin preview {source}": "It asks for events Follow the company's activity log",
    "plugin install {source} --grant events,jobs --set size=3": "Installed probe 1.0. It waits for settings",
    "plugin stop probe": "Stopped probe",
    "plugin set probe token=Token owner=Ada": "Saved the settings of probe. It is stopped.",
    "goal create Ship": "Ship",
    "plugin show probe": "Events 1 event waiting",
    "plugin skip probe": "(goal created)",
    "plugin run probe tick": "The job tick of probe is due now",
    "plugin upgrade probe": "Upgraded probe to 1.0",
    "plugin list": "probe 1.0 stopped",
    "plugin log probe": "Its log is empty",
    "plugin start probe": "Started probe",
    "plugin remove probe": "Removed probe",
    "activity": "installed the plugin probe 1.0",
}
MANIFEST = """
events = ["goal.created"]
jobs.tick.cron = "0 0 1 1 *"
settings = {size = {type = "integer"}, token = {type = "secret", required = true}, owner = {type = "agent"}}
"""


async def take_tour(cli, acme, visit, folder):
    await acme.agent("Ada")
    await store_secret(acme, "Token", "made-up-value")
    source = write_plugin(folder, "", MANIFEST, capabilities=["events", "jobs"])
    for line, expected in COMMANDS.items():
        await visit([word.format(source=source) for word in shlex.split(line)], expected)
