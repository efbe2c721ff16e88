"""Finds secrets that work adds to a repository. A diff masks them, but the commits hold them as they are."""

import re

from headcount.engine.workspaces.masking import Mask
from headcount.runtimes.git import GitError, attempt
from headcount.runtimes.workspaces.repository import Repository

# Whatever the user has configured. Of a merge, only what was done by hand is shown.
_PATCHES = (
    *("log", "--patch", "--unified=0", "--format=", "--find-renames", "--diff-merges=remerge", "--no-relative"),
    *("--no-color", "--no-ext-diff", "--no-textconv", "--no-show-signature", "--no-prefix"),
)


def adds_secret(hunks: str, mask: Mask) -> bool:
    added = "\n".join(line[1:] for line in hunks.split("\n") if line.startswith("+"))
    return mask(added) != added


async def files_given_secrets(repository: Repository, head: str, known: list[str], mask: Mask) -> list[str]:
    """In any commit that the `known` ones lack: a secret that a later commit took out is pushed all the same."""
    shown = await attempt(repository.path, *_PATCHES, head, "--not", *known, "--")
    if shown.code:
        raise GitError(f"Its commits cannot be checked for secrets: {shown.complaint}")
    names = set()
    for section in re.split(r"(?:^|\n)diff --git ", shown.stdout.decode(errors="replace")):
        header, _, hunks = section.partition("\n@@ ")
        if adds_secret(hunks, mask):
            names.add(header.rpartition("\n+++ ")[2].removesuffix("\t"))
    return sorted(names)
