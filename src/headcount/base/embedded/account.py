"""Who PostgreSQL runs as when the server is root, which PostgreSQL refuses to be."""

import os
import pwd
from pathlib import Path

# A group that systems leave unassigned. Linux lets a process look into another only when user and group both
# match, so this keeps out the other services that run as `nobody`.
PRIVATE_GROUP = 65521


def unprivileged_owner(folder: Path) -> int:
    """The user who owns `folder`, after giving it to `nobody` if it was root's."""
    if folder.stat().st_uid == 0:
        nobody = _nobody()
        # The folder itself goes last, so that an interrupted hand-over is repeated.
        for path in (*folder.rglob("*"), folder):
            os.lchown(path, nobody, PRIVATE_GROUP)
    return folder.stat().st_uid


def _nobody() -> int:
    try:
        return pwd.getpwnam("nobody").pw_uid
    except KeyError:
        raise OSError("it cannot run as root, and there is no user named nobody to run it as") from None
