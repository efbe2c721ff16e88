"""The warm parent: forks a supervisor for each run, which is far quicker than starting an interpreter.

It is handed only sockets. The order itself goes straight to the supervisor, so no fork inherits a run's credentials.
"""

import gc
import os
import signal
import socket

from . import priority
from .spares import Spares
from .supervisor import supervise


def main() -> None:
    """Serve the socket on stdin until the server closes it, or dies."""
    server, spares = socket.socket(fileno=os.dup(0)), Spares()
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    # A collection in a fork would otherwise touch, and so copy, every page that it shares with the others.
    gc.freeze()
    while descriptors := socket.recv_fds(server, 1, 2)[1]:
        if not spares.hand_over(descriptors) and os.fork() == 0:
            try:
                server.close()
                spares.leave_to_parent()
                os.setsid()
                priority.lower_process()
                while descriptors and _supervise(descriptors):
                    descriptors = spares.await_run()
            finally:
                os._exit(0)
        for descriptor in descriptors:
            os.close(descriptor)
        server.send(b".")


def _supervise(descriptors: list[int]) -> bool:
    for descriptor in descriptors:
        os.set_inheritable(descriptor, False)
    return supervise(*(socket.socket(fileno=descriptor) for descriptor in descriptors))
