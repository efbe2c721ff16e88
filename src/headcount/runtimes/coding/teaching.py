"""What a coding program is taught for each run: its instructions and its skills."""

import os
import shutil
from pathlib import Path

from headcount.base.text_files import decode_text
from headcount.runtimes.coding.config import MAX_INSTRUCTIONS, CodingConfig
from headcount.runtimes.confinement import open_unless_decoy
from headcount.runtimes.contract import SetupError

BUILT_IN_SKILLS = Path(__file__).parents[1] / "skills"
SKILLS_VARIABLE = "PAPERCLIP_SKILLS_DIR"

_PREAMBLE = (
    "You are an agent in a company that runs on Headcount. Nobody watches this session or answers questions in it: "
    "others see only what you record in Headcount. Before anything else, load the `headcount` skill, "
    "unless it is already in this conversation, and follow it. Your run ends when you stop, so wait for the commands "
    "you need and leave nothing running in the background."
)


def system_prompt(config: CodingConfig, cwd: Path) -> str:
    parts = [_PREAMBLE, config.instructions]
    if config.instructions_file_path:
        parts.append(_read_instructions(cwd / os.path.expanduser(config.instructions_file_path)))  # noqa: PTH111
    return "\n\n".join(part for part in parts if part)


def gather_skills(folder: Path, attached: Path | None = None) -> None:
    """The built-in skill and the agent's own. They are copies, so no run can change what the next one is taught."""
    if attached:
        folder.parent.mkdir(parents=True, exist_ok=True)
        attached.rename(folder)
    shutil.copytree(BUILT_IN_SKILLS, folder, copy_function=shutil.copyfile, dirs_exist_ok=True)


def list_skills(folder: Path) -> str:
    """For a program that cannot be pointed at a folder of skills. The folder differs from run to run."""
    lines = [f"- {file.parent.name}: {_description(file)}" for file in sorted(folder.glob("*/SKILL.md"))]
    how = f'To load one of these skills, read its file with your shell: `cat "${SKILLS_VARIABLE}/NAME/SKILL.md"`.'
    return "\n".join([how, *lines])


def _description(file: Path) -> str:
    from headcount.base import front_matter  # noqa: PLC0415 - YAML is slow to import

    fields = front_matter.read(file.read_bytes(), file.name, texts=["description"]).fields
    return " ".join((fields.get("description") or "").split())[:1024]


def _read_instructions(path: Path) -> str:
    # A pipe or a device would block the server.
    if not os.path.isfile(path):  # noqa: PTH113 (Path's version raises on a name that is too long)
        raise SetupError(f"The instructions file {path} does not exist. Create it, or change `instructionsFilePath`.")
    try:
        with open_unless_decoy(path) as file:
            content = file.read(MAX_INSTRUCTIONS + 1)
    except OSError as error:
        raise SetupError(f"Cannot read the instructions file {path}: {error.strerror}.") from error
    if len(content) > MAX_INSTRUCTIONS:
        raise SetupError(f"The instructions file {path} is over {MAX_INSTRUCTIONS:,} bytes. Shorten it.")
    return decode_text(content, errors="replace")
