"""Runs a program, never through a shell, and reads the number that it prints."""

import os
import re
import shutil
import signal
import threading
from collections.abc import Callable, Collection, Mapping, Sequence
from decimal import Decimal
from typing import NamedTuple

from gdcli.data.descriptors import descriptor_named
from gdcli.problem.errors import InputError, quoted
from gdcli.tuning.keeper import Keeper

_PLACEHOLDER = re.compile(r"\{([^{}]+)\}")
_NUMBER = re.compile(r"(?:[^:=]*[:=])?\s*([-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d{1,4})?)", re.ASCII)
LARGEST = 1e100  # an output beyond this is a program's way of saying that it failed
_SEPARATORS = re.compile(r"""[\s=,:;@<>|&()"']+""")  # around a file's name inside a word
_LINES_QUOTED = 8  # of a failed program's own errors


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

    def files(self) -> list[str]:
        return []

    def close(self) -> None:
        pass


class Program:
    """`run` may be called from several threads; each has a keeper of its own."""

    def __init__(
        self, command: Sequence[str], names: Collection[str], timeout: float | None
    ) -> None:
        if os.name != "posix":
            raise InputError("Tuning a program needs Linux, macOS or WSL.")
        used = {name for word in command for name in _PLACEHOLDER.findall(word)}
        for name in names:
            if name not in used:
                raise InputError(f"The command has no {{{name}}}, so {name} would have no effect.")
        for word in command:
            if (lone := re.fullmatch(r"(?:[-\w]+=)?\{(\w+)\}", word)) and lone[1] not in names:
                raise InputError(f"The command has {{{lone[1]}}}, but --bounds does not name it.")
        self.command, self.timeout = list(command), timeout
        self._keepers: dict[int, Keeper] = {}  # by thread
        self._starting = threading.Lock()
        self._closed = False

    def files(self) -> list[str]:
        return files_named(self.command)

    def run(self, setting: Mapping[str, float]) -> Outcome:
        # No exponents, since many programs take -1e-05 for an option.
        spelled = {name: format(Decimal(repr(value)), "f") for name, value in setting.items()}
        words = [_PLACEHOLDER.sub(lambda m: spelled.get(m[1], m[0]), w) for w in self.command]
        with self._starting:
            if self._closed:
                return Outcome(error="it was interrupted.")
            keeper = self._keeper()
        try:
            code, output, errors = keeper.run(words, self.timeout)
        except OSError as error:
            raise InputError(f"Cannot run {quoted(words[0], 200)}: {error.strerror}.") from None
        lines = _lines(output)
        if code != 0:
            return _failure(self._ending(code), _lines(errors) or lines)
        outcome = read_number(lines[-1]) if lines else Outcome(error="it printed nothing")
        return _failure(outcome.error, _lines(errors)) if outcome.error else outcome

    def close(self) -> None:
        with self._starting:
            self._closed = True
            while self._keepers:
                self._keepers.popitem()[1].dismiss()

    def _keeper(self) -> Keeper:
        thread = threading.get_ident()
        if thread not in self._keepers or self._keepers[thread].is_gone:
            self._keepers[thread] = Keeper()
        return self._keepers[thread]

    def _ending(self, code: int | None) -> str:
        if code is None:
            return f"it ran past --timeout {self.timeout:g}"
        if code < 0:
            return f"it was ended by signal {-code} ({signal.strsignal(-code)})"
        return f"it exited with code {code}"


def files_named(command: Sequence[str]) -> list[str]:
    """Whatever in a command may be a file: as a word, inside one, or as a program on the PATH."""
    names = list(command)
    for word in command:
        names += [word.partition("=")[2], *_SEPARATORS.split(word)]
    names += [name[2:] for name in names if re.match(r"-\w", name)]  # as in -fconfig
    names = [name for name in dict.fromkeys(names) if name]
    names += [found for name in names if (found := shutil.which(name))]
    # The program's /dev/stdout is not gdcli's.
    return [name for name in names if descriptor_named(name) is None and name != "-"]


def _failure(cause: str, said: list[str]) -> Outcome:
    return Outcome(error="\n  ".join([f"{cause}.", *said[-_LINES_QUOTED:]]))


def _lines(printed: bytes) -> list[str]:
    return [line for line in printed.decode(errors="replace").splitlines() if line.strip()]
