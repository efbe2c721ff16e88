"""The program that the example adapter drives. It keeps each prompt in a file, and takes next to no time."""

import importlib.util
from pathlib import Path

EXAMPLE = Path(__file__).parents[2] / "examples" / "adapter"

PROGRAM = """#!/bin/sh
if [ "$1" = --resume ]; then session=$2; else session=$PAPERCLIP_RUN_ID; fi
cat > "$PROMPTS/$PAPERCLIP_RUN_ID"
printf '{"type": "opened", "session": "%s"}\\n' "$session"
while [ -e "$PROMPTS/wait" ]; do sleep 0.02; done
printf '{"type": "answered", "text": "Said in %s", "tokens": 1000}\\n' "$PAPERCLIP_RUN_ID"
"""


def parrot_adapter():
    spec = importlib.util.spec_from_file_location("parrot", EXAMPLE / "parrot.py")
    spec.loader.exec_module(module := importlib.util.module_from_spec(spec))
    return module.ParrotAdapter()


def parrot_config(folder):
    (program := folder / "parrot").write_text(PROGRAM)
    program.chmod(0o755)
    return {"command": str(program), "env": {"PROMPTS": str(folder)}}
