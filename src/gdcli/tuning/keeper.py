"""A small process that runs the program, and ends all that it started once gdcli is gone.

The keeper leads a session of its own. So the program has no terminal to be stopped by, and its
children can be found even if they form other process groups, as those of `timeout` do. The keeper
knows that gdcli is gone, even by kill -9, when its stdin closes.

This file is also the keeper's script, so it imports only the standard library.
"""

import marshal
import os
import select
import signal
import subprocess
import sys
import threading
import time
from contextlib import suppress
from math import inf
from typing import IO

# The exit code, or None past the timeout, and the ends of stdout and of stderr.
type Ending = tuple[int | None, bytes, bytes]

_TAIL = 4096  # bytes of output that are looked at
_CHUNK = 1 << 20  # the most that a pipe holds
_POLL = 0.05  # seconds between looks at a program whose pipes are silent
_LATE_OUTPUT = 0.05  # seconds that a child which outlives the program, such as `tee`, has to print
_DISMISSAL = 2.0  # seconds that a keeper has to end by itself


class Keeper:
    """gdcli's side: one program at a time."""

    def __init__(self) -> None:
        self._process = subprocess.Popen(
            [sys.executable, "-I", "-S", __file__],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            start_new_session=True,
        )
        assert self._process.stdin and self._process.stdout
        self._requests, self._replies = self._process.stdin, self._process.stdout
        self.is_gone = False

    def run(self, words: list[str], timeout: float | None) -> Ending:
        """Raises OSError if the program cannot be started."""
        try:
            _send(([os.fsencode(word) for word in words], timeout), self._requests)
            reply: Ending | int = marshal.load(self._replies)
        except OSError, EOFError, ValueError:  # it was killed, or dismissed by another thread
            self.dismiss()
            return -signal.SIGKILL, b"", b""
        if isinstance(reply, int):
            raise OSError(reply, os.strerror(reply))
        return reply

    def dismiss(self) -> None:
        if self.is_gone:
            return
        self.is_gone = True
        with suppress(OSError):
            self._requests.close()
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(_DISMISSAL)
        if self._process.returncode != 0:
            _end_session(self._process.pid)
        self._process.wait()
        self._replies.close()


def _send(message: tuple[list[bytes], float | None] | Ending | int, pipe: IO[bytes]) -> None:
    marshal.dump(message, pipe)
    pipe.flush()


def _serve() -> None:
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, lambda *_: None)  # SIG_IGN would pass on to the program
    try:
        with suppress(EOFError, BrokenPipeError):
            while True:
                _send(_run(*marshal.load(sys.stdin.buffer)), sys.stdout.buffer)
    finally:
        _end_session(os.getpid())
    os._exit(0)  # with no second try at a reply that has no reader


def _run(words: list[bytes], timeout: float | None) -> Ending | int:
    """How the program ended, or the number of the error that kept it from starting."""
    # Pipes, since a program that opens /dev/stdout anew would write over what is in a file.
    pipe = subprocess.PIPE
    try:
        program = subprocess.Popen(words, stdin=subprocess.DEVNULL, stdout=pipe, stderr=pipe)
    except OSError as error:
        return error.errno or 0
    assert program.stdout and program.stderr
    tails = {program.stdout: b"", program.stderr: b""}
    try:
        _follow(program, tails, time.monotonic() + (timeout or inf))
    finally:
        if (code := program.poll()) is None:
            program.kill()  # in case it left the session
            _end_session(os.getpid())
            program.wait()
    return code, tails[program.stdout], tails[program.stderr]


def _follow(
    program: subprocess.Popen[bytes], tails: dict[IO[bytes], bytes], deadline: float
) -> None:
    """Keep the end of what comes through each pipe, until the program ends or the deadline."""
    while program.poll() is None and time.monotonic() < deadline:
        if all(pipe.closed for pipe in tails):  # as a rule, it is about to exit
            with suppress(subprocess.TimeoutExpired):
                program.wait(_POLL)
            _read(tails, 0)
        else:
            _read(tails, _POLL)
    deadline = time.monotonic() + _LATE_OUTPUT
    _read(tails, 0)
    while not all(pipe.closed for pipe in tails) and time.monotonic() < deadline:
        _read(tails, _LATE_OUTPUT)
    for pipe in tails:
        if not pipe.closed:  # a child in the background holds it, and would die if it were closed
            threading.Thread(target=_discard, args=[pipe], daemon=True).start()


def _read(tails: dict[IO[bytes], bytes], seconds: float) -> None:
    """Take what is in the pipes, and close those that have ended."""
    pipes = [pipe for pipe in tails if not pipe.closed]
    for pipe in select.select([sys.stdin.buffer, *pipes], [], [], seconds)[0]:
        if pipe is sys.stdin.buffer:
            raise EOFError
        if chunk := os.read(pipe.fileno(), _CHUNK):
            tails[pipe] = (tails[pipe] + chunk)[-_TAIL:]
        else:
            pipe.close()


def _discard(pipe: IO[bytes]) -> None:
    with pipe:
        while os.read(pipe.fileno(), _CHUNK):
            pass


def _end_session(session: int) -> None:
    """Kill every other process in it, and then those that were started meanwhile."""
    ended = {os.getpid()}
    while members := {pid for pid in _processes() if _session_of(pid) == session} - ended:
        for pid in members:
            with suppress(OSError):
                os.kill(pid, signal.SIGKILL)
        ended |= members


def _processes() -> list[int]:
    if sys.platform == "linux":
        return [int(name) for name in os.listdir("/proc") if name.isdigit()]
    listed = subprocess.check_output(["ps", "-A", "-o", "pid="], start_new_session=True)
    return [int(word) for word in listed.split() if int(word)]


def _session_of(pid: int) -> int | None:
    try:
        return os.getsid(pid)
    except OSError:
        return None


if __name__ == "__main__":
    _serve()
