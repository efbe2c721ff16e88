"""Runs give way to the server. While builds take every core, it must still answer, count spend and renew its lease."""

import os
from contextlib import suppress

NICENESS = 10


def lower_process() -> None:
    with suppress(OSError):
        os.nice(NICENESS)


def lower_session() -> None:
    """Linux may share the processor out by session first, and a process's niceness then counts only within that.

    It refuses all but root more than one such change in a tenth of a second, so call this again from time to time.
    """
    with suppress(OSError):
        file = os.open("/proc/self/autogroup", os.O_RDWR)
        try:
            if not os.read(file, 100).endswith(b" %d\n" % NICENESS):
                os.write(file, b"%d" % NICENESS)
        finally:
            os.close(file)
