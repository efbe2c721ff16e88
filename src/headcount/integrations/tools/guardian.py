"""Starts one stdio server, and leaves nothing of it behind once it exits or Headcount lets go, even by being killed.

Run as a module, with the number of a pipe. The order comes down that pipe, so no secret is in this process's own
arguments or environment, and the pipe's end is the signal to stop.
"""

import json
import os
import signal
import subprocess
import sys
import threading
import time
from contextlib import suppress
from typing import TextIO

from headcount.runtimes.supervisor import tree

GRACE_SEC = 1


def _wait_for_release(lifeline: TextIO, program: "subprocess.Popen[bytes]") -> None:
    lifeline.read()
    program.terminate()
    with suppress(subprocess.TimeoutExpired):
        program.wait(GRACE_SEC)
    program.kill()


def _main() -> None:
    lifeline = os.fdopen(int(sys.argv[1]))
    order = json.loads(lifeline.readline())
    tree.adopt_orphans()
    try:
        program = subprocess.Popen(order["argv"], env=order["env"], cwd=order["cwd"], process_group=0)
    except (OSError, ValueError) as error:
        sys.exit(f"Its command cannot be started: {getattr(error, 'strerror', error)}.")
    threading.Thread(target=_wait_for_release, args=(lifeline, program), daemon=True).start()
    program.wait()
    while left := tree.members(ancestor=os.getpid(), group=program.pid):
        tree.send(left, signal.SIGKILL)
        time.sleep(0.01)
    # The other thread may hold the pipe's lock, which an orderly exit would wait for.
    os._exit(0)


if __name__ == "__main__":
    _main()
