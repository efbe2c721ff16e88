"""The warm parent: forks a supervisor for each run, which is far quicker than starting an interpreter.

It is handed only sockets. The order itself goes straight to the fork, so no run inherits another's credentials.
"""

import gc
import os
import signal
import socket

from .supervisor import supervise


def main() -> None:
    """Serve the socket on stdin until the server closes it, or dies."""
    server = socket.socket(fileno=os.dup(0))
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    # A collection in a fork would otherwise touch, and so copy, every page that it shares with the others.
    gc.freeze()
    while descriptors := socket.recv_fds(server, 1, 2)[1]:
        if os.fork() == 0:
            try:
                server.close()
                for descriptor in descriptors:
                    os.set_inheritable(descriptor, False)
                supervise(*(socket.socket(fileno=descriptor) for descriptor in descriptors))
            finally:
                os._exit(0)
        for descriptor in descriptors:
            os.close(descriptor)
        server.send(b".")
