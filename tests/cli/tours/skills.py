import shlex

TAGS = ("Skills",)
UNREACHED = ()
VERBATIM = ("skill cat",)
COMMANDS = {
    "skill create 'Release Notes' -d 'Before a release.'": "Created the skill release-notes",
    "skill import {kit}": "pdf created Has scripts. Left out leak: It is a symbolic link",
    "skill import {kit} --on-server --overwrite": "pdf unchanged",
    "skill put release-notes notes/tone.md {kit}/SKILL.md": "Saved notes/tone.md",
    "skill put release-notes notes/tone.md {kit}/fill": "Saved notes/tone.md",
    "skill cat release notes/tone.md": "echo filled",
    "skill attach ada pdf release": "Ada has pdf, release-notes",
    "skill detach ada pdf": "Ada has release-notes",
    "skill list": "headcount built in",
    "skill list --agent ada": "release-notes Before a release.",
    "skill show release": "Agents Ada Files SKILL.md notes/tone.md",
    "skill rm release notes/tone.md": "Removed notes/tone.md",
    "skill delete pdf": "Deleted the skill pdf",
}


async def take_tour(cli, acme, visit, folder):
    await acme.agent("Ada")
    kit = folder / "pdf"
    kit.mkdir()
    (kit / "SKILL.md").write_text("Fill in forms.")
    (kit / "fill").write_text("echo filled")
    (kit / "fill").chmod(0o755)
    (kit / "leak").symlink_to(folder)
    for line, expected in COMMANDS.items():
        await visit([word.format(kit=kit) for word in shlex.split(line)], expected)
