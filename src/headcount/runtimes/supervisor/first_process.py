"""Process 1 of a confined run: starts the program, tells the supervisor how it ended, and stays until all have.

A script, whose other end is `confined.py`. Bubblewrap's own first process would report a signal as an exit code.
It starts with every run, so it imports only what the interpreter has loaded anyway.
"""

import _signal  # type: ignore[import-not-found]
import marshal
import posix

CHANNEL = 3
NUMBER_BYTES = 4
_EINVAL = 22


def _encoded(number: int) -> bytes:
    return number.to_bytes(NUMBER_BYTES, "big", signed=True)


def _become_program(argv: list[bytes], env: dict[bytes, bytes], cwd: bytes, failure: int) -> None:
    try:
        # The kernel adds the sender's pid, as it is known outside.
        posix.write(CHANNEL, b".")
        posix.setpgid(0, 0)
        posix.chdir(cwd)
        for number in (_signal.SIGPIPE, _signal.SIGXFSZ):
            _signal.signal(number, _signal.SIG_DFL)
        _signal.pthread_sigmask(_signal.SIG_SETMASK, ())
        posix.execve(argv[0], argv, env)
    except (OSError, ValueError) as error:
        posix.write(failure, _encoded(getattr(error, "errno", _EINVAL)))
    finally:
        posix._exit(127)


def _tell(message: bytes) -> None:
    try:
        posix.write(CHANNEL, message)
    except OSError:
        # The supervisor was killed. Leaving now would kill the rest, without their grace.
        return


def _main() -> None:
    # Process 1 gets no signal that it has no handler for.
    _signal.signal(_signal.SIGINT, _signal.SIG_DFL)
    posix.set_inheritable(CHANNEL, False)
    order = b""
    while part := posix.read(CHANNEL, 1 << 20):
        order += part
    argv, env, cwd = marshal.loads(order)
    failed, failure = posix.pipe()
    if (program := posix.fork()) == 0:
        _become_program(argv, env, cwd, failure)
    posix.close(failure)
    _tell(posix.read(failed, NUMBER_BYTES) or _encoded(0))
    while True:
        try:
            pid, status = posix.wait()
        except ChildProcessError:
            posix._exit(0)
        if pid == program:
            _tell(_encoded(posix.waitstatus_to_exitcode(status)))


if __name__ == "__main__":
    _main()
