"""Runs of the slow programs, as their supervisor logged them. `HEADCOUNT_RECORD=1 scripts/test --all` renews them."""

import json
import re
from pathlib import Path

from headcount.runtimes.stream import NOTES
from headcount.runtimes.supervisor.protocol import EXIT, LOG

FOLDER = Path(__file__).with_name("recorded")
# Longer than this, a run has echoed a prompt that is made large on purpose.
MAX_BYTES = 60_000

_REPOSITORY = Path(__file__).parents[3]
_SCRATCH = r"(/private)?/[\w./-]*/pytest-of-[\w.-]+/pytest-\d+(/popen-gw\d+)?/[\w-]+"


def save(runtime, case, run_dir, run):
    """`run` has been checked against what the model server served, so it is what a replay must give."""
    recording = {
        "adapterType": runtime.adapter_type,
        "expected": {
            "status": run["status"],
            "errorCode": run["errorCode"],
            "sessionId": run["sessionIdAfter"],
            "costMicros": run["costMicros"],
            "usage": run["usageJson"],
            "events": [event["eventType"] for event in run["events"][2:-1]],
        },
        "files": {name: json.loads((run_dir / name).read_text()) for name in (NOTES, EXIT)},
        "log": [json.loads(line) for line in (run_dir / LOG).read_text().splitlines()],
    }
    text = json.dumps(recording, indent=1)
    for private in (str((_REPOSITORY / ".tools").resolve()), str(_REPOSITORY)):
        text = text.replace(private, "/programs")
    if len(text) <= MAX_BYTES:
        file = FOLDER / type(runtime).__module__.rpartition(".")[2] / f"{case}.json"
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(re.sub(_SCRATCH, "/scratch", text) + "\n")


def restore(file, run_dir):
    recording = json.loads(file.read_text())
    for name, content in recording["files"].items():
        (run_dir / name).write_text(json.dumps(content))
    (run_dir / LOG).write_text("".join(json.dumps(record) + "\n" for record in recording["log"]))
    return recording["adapterType"], recording["expected"]
