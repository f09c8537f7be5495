"""Runs a program, never through a shell, and reads the number that it prints."""

import os
import re
import signal
import subprocess
import sys
import threading
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import suppress
from decimal import Decimal
from tempfile import TemporaryFile
from typing import IO, NamedTuple

from gdcli.problem.errors import InputError, quoted

_PLACEHOLDER = re.compile(r"\{([^{}]+)\}")
_NUMBER = re.compile(r"(?:[^:=]*[:=])?\s*([-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d{1,4})?)", re.ASCII)
LARGEST = 1e100  # an output beyond this is a program's way of saying that it failed
_TAIL = 4096  # bytes of output that are looked at

# Leads a process group, and ends it once gdcli's end of the pipe closes, as even kill -9 does.
_KEEPER = """
import os, signal
for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
    signal.signal(number, signal.SIG_IGN)
os.close(1)
os.read(0, 1)
os.killpg(0, signal.SIGKILL)
"""


class Outcome(NamedTuple):
    """The number as it was printed, or else why there is none."""

    output: str | None = None
    error: str | None = None


def read_number(line: str) -> Outcome:
    """A number, alone or after a label such as "loss:"."""
    match = _NUMBER.fullmatch(line.strip())
    is_clock = re.search(r"\b\d+:\d", line)  # in 1:30.5, the minutes are no label
    if match and not is_clock and abs(float(match[1])) <= LARGEST:
        return Outcome(match[1])
    return Outcome(error=f"its last line, {quoted(line, 80)}, is not a number within ±1e100")


class Function:
    """A Python function in the place of a program."""

    def __init__(self, function: Callable[..., float]) -> None:
        self.function = function
        self.command = [getattr(function, "__qualname__", type(function).__qualname__)]

    def run(self, setting: Mapping[str, float]) -> Outcome:
        try:
            return read_number(repr(float(self.function(**setting))))
        except Exception as error:
            return Outcome(error=f"it raised {error!r}")

    def close(self) -> None:
        pass


class Program:
    """`run` may be called from several threads; each has a process group of its own."""

    def __init__(
        self, command: Sequence[str], names: Collection[str], timeout: float | None
    ) -> None:
        if os.name != "posix":
            raise InputError("Tuning a program needs Linux, macOS or WSL.")
        used = {name for word in command for name in _PLACEHOLDER.findall(word)}
        for name in (name for name in names if name not in used):
            raise InputError(f"The command has no {{{name}}}, so {name} would have no effect.")
        for word in command:
            if (lone := re.fullmatch(r"(?:[-\w]+=)?\{(\w+)\}", word)) and lone[1] not in names:
                raise InputError(f"The command has {{{lone[1]}}}, but --bounds does not name it.")
        self.command, self.timeout = list(command), timeout
        self._keepers: dict[int, subprocess.Popen] = {}
        self._starting = threading.Lock()
        self._closed = False

    def run(self, setting: Mapping[str, float]) -> Outcome:
        # No exponents, since many programs take -1e-05 for an option.
        spelled = {name: format(Decimal(repr(value)), "f") for name, value in setting.items()}
        words = [_PLACEHOLDER.sub(lambda m: spelled.get(m[1], m[0]), w) for w in self.command]
        # Files, since a pipe would stay open for as long as any background child holds it.
        with TemporaryFile() as output, TemporaryFile() as errors:
            problem = self._execute(words, output, errors)
            lines = _last_lines(output)
            outcome = read_number(lines[-1]) if lines else Outcome(error="it printed nothing")
            if problem or outcome.error:
                said = _last_lines(errors) or (lines if problem else [])
                return Outcome(error="\n  ".join([f"{problem or outcome.error}.", *said[-8:]]))
            return outcome

    def close(self) -> None:
        with self._starting:
            self._closed = True
            while self._keepers:
                _dismiss(self._keepers.popitem()[1])

    def _execute(self, words: list[str], output: IO[bytes], errors: IO[bytes]) -> str | None:
        with self._starting:
            if self._closed:
                return "it was interrupted"
            keeper = self._keeper()
            try:
                child = subprocess.Popen(
                    words,
                    stdin=subprocess.DEVNULL,
                    stdout=output,
                    stderr=errors,
                    process_group=keeper.pid,
                )
            except OSError as error:
                raise InputError(f"Cannot run {quoted(words[0], 200)}: {error.strerror}.") from None
        try:
            code = child.wait(self.timeout)
        except BaseException as stop:
            _dismiss(keeper)
            child.kill()  # in case it left its group
            child.wait()
            if not isinstance(stop, subprocess.TimeoutExpired):
                raise
            return f"it ran past --timeout {self.timeout:g}"
        if code < 0:
            return f"it was ended by signal {-code} ({signal.strsignal(-code)})"
        return f"it exited with code {code}" if code else None

    def _keeper(self) -> subprocess.Popen:
        keeper = self._keepers.get(threading.get_ident())
        if keeper is None or keeper.poll() is not None:
            keeper = self._keepers[threading.get_ident()] = subprocess.Popen(
                [sys.executable, "-I", "-S", "-c", _KEEPER],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                process_group=0,
            )
            assert keeper.stdout
            with keeper.stdout:
                keeper.stdout.read()  # it closes this once it is ready
        return keeper


def _dismiss(keeper: subprocess.Popen) -> None:
    if keeper.returncode is None:
        with suppress(OSError):
            os.killpg(keeper.pid, signal.SIGKILL)
    assert keeper.stdin
    keeper.stdin.close()
    keeper.wait()


def _last_lines(file: IO[bytes]) -> list[str]:
    file.seek(max(0, file.seek(0, os.SEEK_END) - _TAIL))
    return [line for line in file.read(_TAIL).decode(errors="replace").splitlines() if line.strip()]
