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
from typing import IO
lazy import re

# The program's words, its folder, its timeout, and a pattern for the line that has its result.
type Request = tuple[list[bytes], bytes | None, float | None, str | None]
# The exit code, or None past the timeout; the ends of stdout and of stderr; the line sought.
type Ending = tuple[int | None, bytes, bytes, str]

_TAIL = 4096  # bytes of output that are looked at
_CHUNK = 1 << 20  # the most that a pipe holds, and the longest line that is searched whole
_COLOUR = r"\x1b\[[0-9;?]*[A-Za-z]"
_FOREVER = 1e8  # seconds: about the most that `select` takes everywhere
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

    def run(self, request: Request) -> Ending:
        """Raises OSError if the program cannot be started."""
        try:
            _send(request, self._requests)
            reply: Ending | int = marshal.load(self._replies)
        except OSError, EOFError, ValueError:  # it was killed, or dismissed by another thread
            self.dismiss()
            return -signal.SIGKILL, b"", b"", ""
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


class _Tail:
    """The end of a stream, and its last line that matches a pattern, however much follows."""

    def __init__(self, pattern: str | None) -> None:
        self._pattern, self._unfinished = pattern, b""
        self.end, self.line = b"", ""

    def add(self, chunk: bytes) -> None:
        self.end = (self.end + chunk)[-_TAIL:]
        if self._pattern:
            lines, _, rest = (self._unfinished + chunk).replace(b"\r", b"\n").rpartition(b"\n")
            self._unfinished = rest[-_CHUNK:]
            text = re.sub(_COLOUR, "", lines.decode(errors="replace"))
            if starts := [match.start() for match in re.finditer(self._pattern, text)]:
                self.line = text[text.rfind("\n", 0, starts[-1]) + 1 :].partition("\n")[0]

    def last_match(self) -> str:
        self.add(b"\n")
        return self.line


def _send(message: Request | Ending | int, pipe: IO[bytes]) -> None:
    marshal.dump(message, pipe)
    pipe.flush()


def _serve() -> None:
    wakeups, bell = os.pipe()  # a signal, such as the program's exit, makes this readable
    os.set_blocking(bell, False)
    signal.set_wakeup_fd(bell, warn_on_full_buffer=False)
    for number in (signal.SIGCHLD, signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, lambda *_: None)  # SIG_IGN would pass on to the program
    try:
        with suppress(EOFError, BrokenPipeError):
            while True:
                _send(_run(marshal.load(sys.stdin.buffer), wakeups), sys.stdout.buffer)
    finally:
        _end_session(os.getpid())
    os._exit(0)  # with no second try at a reply that has no reader


def _run(request: Request, wakeups: int) -> Ending | int:
    """How the program ended, or the number of the error that kept it from starting."""
    words, folder, timeout, pattern = request
    # Pipes, since a program that opens /dev/stdout anew would write over what is in a file.
    pipe = subprocess.PIPE
    try:
        program = subprocess.Popen(
            words, stdin=subprocess.DEVNULL, stdout=pipe, stderr=pipe, cwd=folder
        )
    except OSError as error:
        return error.errno or 0
    assert program.stdout and program.stderr
    output, errors = _Tail(pattern), _Tail(pattern)
    tails = {program.stdout: output, program.stderr: errors}
    deadline = time.monotonic() + (timeout or _FOREVER)
    try:
        while program.poll() is None and time.monotonic() < deadline:
            _read(tails, wakeups, deadline)
    finally:
        if (code := program.poll()) is None:
            program.kill()  # in case it left the session
            _end_session(os.getpid())
            program.wait()
    _read_rest(tails, wakeups)
    return code, output.end, errors.end, output.last_match() or errors.last_match()


def _read(tails: dict[IO[bytes], _Tail], wakeups: int, deadline: float) -> None:
    """Wait for output or a signal. Keep the end of each pipe's output, and close it at its end."""
    pipes = {pipe.fileno(): pipe for pipe in tails if not pipe.closed}
    requests, seconds = sys.stdin.fileno(), max(deadline - time.monotonic(), 0)
    for ready in select.select([requests, wakeups, *pipes], [], [], seconds)[0]:
        if ready == requests:
            raise EOFError
        chunk = os.read(ready, _CHUNK)
        if pipe := pipes.get(ready):
            tails[pipe].add(chunk)
            if not chunk:
                pipe.close()


def _read_rest(tails: dict[IO[bytes], _Tail], wakeups: int) -> None:
    deadline = time.monotonic() + _LATE_OUTPUT
    while not all(pipe.closed for pipe in tails):
        _read(tails, wakeups, deadline)
        if time.monotonic() > deadline:
            break
    for pipe in tails:
        if not pipe.closed:  # a child in the background holds it, and would die if it were closed
            threading.Thread(target=_discard, args=[pipe], daemon=True).start()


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
