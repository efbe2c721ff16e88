"""The supervisor of one run: starts the program, records its output, and leaves no process behind."""

import errno
import json
import os
import selectors
import signal
import socket
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from math import inf
from pathlib import Path
from typing import get_args

from . import priority, tree
from .confined import Confined
from .lease import Lease
from .protocol import (
    EXIT,
    FALLBACK_NOTE,
    LOG,
    MAIN,
    SET_UP,
    SOCKET,
    SUPERVISOR,
    SYSTEM,
    Exit,
    Launch,
    Reason,
    StopRequest,
    remove_scratch,
    write_json,
)
from .spool import Spool, Stream

_CHUNK_BYTES = 65_536
_TAIL_CHARS = 4096
_DETAIL_CHARS = 500
# How often to look at a tree that is being ended.
_RECHECK_SEC = 0.1
# SIGKILL cannot end a process that belongs to another user or is stuck in the kernel.
_GIVE_UP_SEC = 30
_RESET_SIGNALS = signal.valid_signals() - {signal.SIGKILL, signal.SIGSTOP}
_STOP_SIGNALS = (signal.SIGTERM, signal.SIGINT, signal.SIGHUP)
_SIGNAL_NAMES = {number.value: number.name for number in signal.Signals}


def supervise(listener: socket.socket, channel: socket.socket) -> bool:
    """Read one order from `channel`, answer with the pid or an error, and see the run through.

    Says whether this process is as it was before, and so could take another.
    """
    channel.setblocking(True)
    with channel.makefile("rb") as reader:
        order = reader.readline()
    if not order.endswith(b"\n"):
        return False
    folder, fields = json.loads(order)
    run_dir, launch = Path(folder), Launch(*fields)

    def answer(reply: int | str) -> None:
        # The run goes on even if the server has died since it asked.
        with channel, suppress(OSError):
            channel.sendall(json.dumps(reply).encode())

    supervisor = Supervisor(run_dir, launch, listener)
    try:
        pid = supervisor.start(launch.set_up_argv or launch.argv)
    except (OSError, ValueError) as error:
        ending = Exit("not_started", detail=_explain(launch, error))
        answer(ending.detail)
    else:
        answer(pid)
        try:
            ending = supervisor.run()
        except Exception as error:
            # Nothing else would record it. The follower clears up after a lost run.
            ending = Exit("lost", detail=f"The run's supervisor failed: {error!r:.300}")
    # The result first, since a scratch folder can be so slow to remove that this process is taken for stuck.
    with suppress(OSError):
        write_json(run_dir / EXIT, ending._asdict())
    remove_scratch(run_dir)
    if not (run_dir / EXIT).exists():
        # The disk was full, and may have room now.
        write_json(run_dir / EXIT, ending._asdict())
    (run_dir / SOCKET).unlink(missing_ok=True)
    return ending.reason == "exited" and supervisor.tidy_up()


def _explain(launch: Launch, error: OSError | ValueError) -> str:
    message = f"Cannot start {launch.argv[0]}: {getattr(error, 'strerror', error)}."
    if getattr(error, "errno", None) in (errno.ENOENT, errno.ENOEXEC):
        hidden = " Neither may lie in Headcount's home, which is hidden from runs." if launch.confined_by else ""
        return f"{message} A script must begin with a #! line that names an installed interpreter.{hidden}"
    return message


class Supervisor:
    def __init__(self, run_dir: Path, launch: Launch, listener: socket.socket) -> None:
        self._run_dir = run_dir
        self._launch = launch
        self._listener = listener
        self._was_signalled = False
        self._spool = Spool(run_dir / LOG, launch.max_log_bytes)
        priority.lower_session()
        self._adopts_orphans = tree.adopt_orphans()
        self._selector = selectors.DefaultSelector()
        self._followers: set[socket.socket] = set()
        self._outputs: dict[int, Stream] = {}
        self._started_at = self._heard_at = time.monotonic()
        self._main = 0
        # Until a confined program has ended. It is not our child, so this is how we hear of that.
        self._confined: Confined | None = None
        self._setting_up = False
        self._status: int | None = None
        self._tails: dict[str, str] = {}
        self._fallback = launch.fallback_argv
        self._stopped: tuple[Reason, str] | None = None
        self._lease = Lease(launch.lease_file, launch.lease_sec)
        with suppress(OSError):
            write_json(run_dir / SUPERVISOR, [tree.identify(os.getpid()), self._lease.pulse_sec])

        listener.setblocking(False)
        self._watch(listener.fileno(), partial(self._accept, listener))
        signals, self._wakeup = os.pipe()
        os.set_blocking(self._wakeup, False)
        signal.set_wakeup_fd(self._wakeup, warn_on_full_buffer=False)
        self._watch(signals, partial(os.read, signals, _CHUNK_BYTES))
        signal.signal(signal.SIGCHLD, lambda *_: None)
        for number in _STOP_SIGNALS:
            signal.signal(number, self._hear_signal)

    def start(self, argv: list[str], text: str | None = None) -> int:
        launch = self._launch
        unsent = bytearray(launch.stdin if text is None else text, "utf-8", "replace")
        os.chdir(launch.cwd)
        (child_in, stdin), (stdout, child_out), (stderr, child_err) = os.pipe(), os.pipe(), os.pipe()
        ends = (child_in, child_out, child_err)
        if launch.confined_by:
            confined = Confined()
            self._main, self._confined = confined.start(argv, launch, ends, stderr, _RESET_SIGNALS), confined
            self._watch(confined.channel.fileno(), self._hear_confined)
        else:
            actions = [(os.POSIX_SPAWN_DUP2, end, number) for number, end in enumerate(ends)]
            # In a group of its own, so that a script's `kill 0` spares the supervisor.
            self._main = os.posix_spawn(
                argv[0], argv, launch.env, file_actions=actions, setpgroup=0, setsigdef=_RESET_SIGNALS, setsigmask=()
            )
        self._status, self._tails = None, {"stdout": "", "stderr": "", SET_UP: ""}
        for end in ends:
            os.close(end)
        for pipe in (stdin, stdout, stderr):
            os.set_blocking(pipe, False)
        self._setting_up = setting_up = argv is launch.set_up_argv
        self._outputs[stdout] = Stream(SET_UP if setting_up else "stdout", launch.secrets, launch.omit_lines)
        self._outputs[stderr] = Stream(SET_UP if setting_up else "stderr", launch.secrets)
        for pipe in self._outputs:
            self._watch(pipe, partial(self._read, pipe))
        self._watch(stdin, partial(self._feed, stdin, unsent), write=True)
        return self._main

    def run(self) -> Exit:
        if self._launch.set_up_argv and (ending := self._set_up()):
            return ending
        self._see_through()
        if self._fallback and self._status:
            self._log(SYSTEM, FALLBACK_NOTE)
            self.start(self._fallback, self._launch.fallback_stdin)
            self._see_through()
        reason, detail = self._stopped or ("exited", "")
        detail = detail or self._last_line("stderr")
        if self._status is not None and self._status < 0:
            return Exit(reason, None, _SIGNAL_NAMES.get(-self._status, f"signal {-self._status}"), detail)
        return Exit(reason, self._status, None, detail)

    def tidy_up(self) -> bool:
        """False unless it is certain that nothing of the run is left, and nobody has meant this process to end."""
        for number in (signal.SIGCHLD, *_STOP_SIGNALS):
            signal.signal(number, signal.SIG_DFL)
        self._lease.pulse()
        # A server that missed its pulses may be about to end it by force, with whatever it runs by then.
        if self._was_signalled or self._lease.has_been_late:
            return False
        if not self._adopts_orphans or self._reap() or self._confined:
            return False
        signal.set_wakeup_fd(-1)
        for link in (self._listener, *self._followers):
            self._selector.unregister(link.fileno())
            link.close()
        for pipe in (*(key.fd for key in self._selector.get_map().values()), self._wakeup):
            os.close(pipe)
        self._selector.close()
        self._spool.close()
        os.chdir("/")
        return True

    def _hear_signal(self, *_: object) -> None:
        self._was_signalled = True
        self._stop("lost", "The run's supervisor was told to stop.")

    def _set_up(self) -> Exit | None:
        """See the set-up command through, and start the program unless that is how the run ends."""
        self._see_through()
        if self._stopped:
            return Exit(self._stopped[0], detail=self._stopped[1])
        if self._status:
            said = self._last_line(SET_UP) or "It printed nothing."
            return Exit(
                "set_up_failed", detail=f"The workspace's set-up command exited with code {self._status}: {said}"
            )
        try:
            self.start(self._launch.argv)
        except (OSError, ValueError) as error:
            return Exit("not_started", detail=_explain(self._launch, error))
        return None

    def _last_line(self, stream: str) -> str:
        return self._tails[stream].strip().rpartition("\n")[2][-_DETAIL_CHARS:]

    def _see_through(self) -> None:
        # Only needed should this process be killed, so a full disk is no reason to abandon the run.
        with suppress(OSError):
            write_json(self._run_dir / MAIN, tree.identify(self._main))
        self._await_main()
        self._end_tree()
        self._drain()

    def _await_main(self) -> None:
        timeout, silence = self._launch.timeout_sec, self._launch.silence_sec
        while self._status is None and not self._stopped:
            until_timeout = self._started_at + (timeout or inf) - time.monotonic()
            until_silence = self._heard_at + (silence or inf) - time.monotonic()
            if until_timeout <= 0:
                self._stop("timeout", f"Stopped at its time limit of {timeout:g} s.")
            elif until_silence <= 0:
                self._stop("silence", f"Stopped after {silence:g} s without output.")
            else:
                self._turn(min(until_timeout, until_silence))

    def _end_tree(self) -> None:
        """SIGTERM, the grace, then SIGKILL until nothing is left."""
        kill_at = time.monotonic() + self._launch.grace_sec
        warned: set[tree.Process] = set()
        while self._reap() or not self._adopts_orphans:
            if self._lease.has_lapsed:
                # However long the grace, the tree must be gone before another server gives its work away.
                kill_at = min(kill_at, time.monotonic() + self._launch.lease_sec / 2)
            overdue = time.monotonic() - kill_at
            # What the main process starts while it shuts down is left alone for as long as it lives.
            waiting_for_main = warned and self._status is None and overdue < 0
            if not waiting_for_main:
                members = self._members(warned)
                if overdue > _GIVE_UP_SEC or not (members or self._reap()):
                    return
                # The main one first, or a script could see its child end and leave without tidying up.
                tree.send(sorted(members - warned, key=lambda each: each.pid != self._main), signal.SIGTERM)
                tree.send(members - warned, signal.SIGCONT)
                warned |= members
                if overdue >= 0:
                    tree.send(members, signal.SIGKILL)
            self._rest()

    def _rest(self) -> None:
        """Keep the output flowing until a child ends or it is time to look again."""
        until = time.monotonic() + _RECHECK_SEC
        status = self._status
        while (left := until - time.monotonic()) > 0:
            if (not self._turn(left) and self._adopts_orphans) or self._status != status:
                return

    def _members(self, known: set[tree.Process]) -> set[tree.Process]:
        if self._adopts_orphans:
            return tree.descendants()
        # Once the main process is gone its group's number may be given away, so it is trusted only on the first look.
        group = -1 if known else self._main
        return tree.members(ancestor=os.getpid(), group=group, mark=self._launch.env[tree.MARK_VARIABLE], known=known)

    def _drain(self) -> None:
        """Take what is left in the pipes, without waiting for a writer that escaped."""
        for pipe in list(self._outputs):
            for _ in range(32):
                if not self._read(pipe):
                    break
            if pipe in self._outputs:
                self._take(pipe, b"")

    def _turn(self, timeout: float) -> bool:
        """Handle whatever happens next. Says whether any child is left."""
        for key, _ in self._selector.select(min(timeout, self._lease.next_pulse - time.monotonic())):
            key.data()
        any_left = self._reap()
        if time.monotonic() >= self._lease.next_pulse:
            self._pulse()
        return any_left

    def _pulse(self) -> None:
        self._lease.pulse()
        priority.lower_session()
        if self._lease.has_lapsed:
            gone = f"{self._launch.lease_sec:g} s"
            self._stop("lease_lapsed", f"Stopped because Headcount or its database had been away for {gone}.")
        self._nudge_followers()

    def _reap(self) -> bool:
        """Collect the children that have ended. Says whether any is left."""
        try:
            while (ended := os.waitpid(-1, os.WNOHANG))[0]:
                if ended[0] == self._main and self._status is None:
                    self._status = os.waitstatus_to_exitcode(ended[1])
        except ChildProcessError:
            self._hear_confined()
            return False
        return True

    def _hear_confined(self) -> None:
        if self._confined and (status := self._confined.status()) is not None:
            self._selector.unregister(self._confined.channel.fileno())
            self._confined.channel.close()
            self._status, self._confined = status, None

    def _stop(self, reason: Reason, detail: str = "") -> None:
        self._fallback = None
        # The first reason stands, and a program that ended by itself keeps its own result.
        if (self._status is None or self._setting_up) and not self._stopped:
            self._stopped = reason, detail

    def _watch(self, descriptor: int, handler: Callable[[], object], *, write: bool = False) -> None:
        self._selector.register(descriptor, selectors.EVENT_WRITE if write else selectors.EVENT_READ, handler)

    def _close(self, pipe: int) -> None:
        self._selector.unregister(pipe)
        os.close(pipe)

    def _feed(self, pipe: int, unsent: bytearray) -> None:
        try:
            del unsent[: os.write(pipe, unsent[:_CHUNK_BYTES])]
        except BlockingIOError:
            return
        except BrokenPipeError:
            unsent.clear()
        if not unsent:
            self._close(pipe)

    def _read(self, pipe: int) -> bool:
        """Says whether there may be more to read."""
        try:
            data = os.read(pipe, _CHUNK_BYTES)
        except BlockingIOError:
            return False
        self._heard_at = time.monotonic()
        self._take(pipe, data)
        return bool(data)

    def _take(self, pipe: int, data: bytes) -> None:
        stream = self._outputs[pipe]
        if text := stream.feed(data):
            self._log(stream.name, text)
            recent = self._tails[stream.name] + text
            self._tails[stream.name] = recent[-_TAIL_CHARS:]
            if stream.name == "stdout" and self._launch.fallback_unless in recent:
                self._fallback = None
        if not data:
            del self._outputs[pipe]
            self._close(pipe)

    def _log(self, stream: str, text: str) -> None:
        if self._spool.full:
            return
        self._spool.write(stream, text)
        if self._spool.full and self._launch.stop_when_log_is_full:
            self._stop("log_full", "Stopped because its log is full, so its usage could no longer be counted.")
        self._nudge_followers()

    def _nudge_followers(self) -> None:
        for follower in self._followers:
            # A follower whose socket is full already knows that there is more.
            with suppress(OSError):
                follower.send(b".")

    def _accept(self, listener: socket.socket) -> None:
        with suppress(OSError):
            follower, _ = listener.accept()
            follower.setblocking(False)
            self._followers.add(follower)
            self._watch(follower.fileno(), partial(self._hear, follower))
            # The log may have grown while this connection waited.
            follower.send(b".")

    def _hear(self, follower: socket.socket) -> None:
        try:
            message = follower.recv(256)
        except OSError:
            message = b""
        for request in get_args(StopRequest):
            if message.startswith(request.encode()):
                self._stop(request)
        if not message:
            self._followers.remove(follower)
            self._selector.unregister(follower.fileno())
            follower.close()
