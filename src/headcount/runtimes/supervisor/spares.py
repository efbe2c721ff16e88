"""Supervisors that have finished a run and wait a moment for another. Forking one costs more than a short run does."""

import socket
from contextlib import suppress

WAIT_SEC = 1.0


class Spares:
    """Each sends the parent one end of a line of its own. Nothing here blocks the parent."""

    def __init__(self) -> None:
        self._offers, self._offering = socket.socketpair(type=socket.SOCK_DGRAM)
        self._offers.setblocking(False)
        self._offering.setblocking(False)

    def hand_over(self, descriptors: list[int]) -> bool:
        """In the parent. False if none is waiting."""
        while True:
            try:
                offered = socket.recv_fds(self._offers, 1, 1)[1]
            except BlockingIOError:
                return False
            for descriptor in offered:
                # One that has stopped waiting refuses it.
                with socket.socket(fileno=descriptor) as line, suppress(OSError):
                    socket.send_fds(line, [b"."], descriptors)
                    return True

    def leave_to_parent(self) -> None:
        """In a fork. The offers then go when the parent does, and their supervisors with them."""
        self._offers.close()

    def await_run(self) -> list[int]:
        """In a fork. Empty if no run came."""
        line, far_end = socket.socketpair()
        with line:
            with far_end:
                socket.send_fds(self._offering, [b"."], [far_end.fileno()])
            line.settimeout(WAIT_SEC)
            with suppress(TimeoutError):
                return socket.recv_fds(line, 1, 2)[1]
            # After this the parent can send nothing, so a run that came just now is not lost.
            line.shutdown(socket.SHUT_RD)
            return socket.recv_fds(line, 1, 2)[1]
