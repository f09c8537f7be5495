"""Runs a program, never through a shell, and reads the number that it prints."""

import os
import re
import shutil
import signal
import threading
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from decimal import Decimal
lazy import inspect

from gdcli.data.files.descriptors import descriptor_named
from gdcli.problem.errors import InputError, quoted
from gdcli.tuning.parameters import Domain, Setting
from gdcli.tuning.running.keeper import Keeper
from gdcli.tuning.running.outcome import Outcome, metric_pattern, read_metric, read_number

type Runner = Program | Function

_PLACEHOLDER = re.compile(r"\{([^{}]+)\}")
_SEPARATORS = re.compile(r"""[\s=,:;@<>|&()"']+""")  # around a file's name inside a word
_LINES_QUOTED = 8  # of a failed program's own errors


class Function:
    """A Python function in the place of a program."""

    def __init__(self, function: Callable[..., float], domain: Domain) -> None:
        self.function, self.domain = function, domain
        self.command = [getattr(function, "__qualname__", type(function).__qualname__)]

    def run(self, setting: Setting) -> Outcome:
        try:
            return read_number(repr(float(self.function(**self.domain.unlabelled(setting)))))
        except Exception as error:
            return Outcome(error=f"it raised {error!r}")

    def source(self) -> str | None:
        with suppress(OSError, TypeError):  # typed at a prompt, or not written in Python
            return inspect.getsource(self.function)
        return None

    def close(self) -> None:
        pass


class Program:
    """`run` may be called from several threads; each has a keeper of its own."""

    def __init__(
        self,
        command: Sequence[str],
        timeout: float | None,
        metric: str | None,
        folder: str | None = None,
    ) -> None:
        if os.name != "posix":
            raise InputError("Tuning a program needs Linux, macOS or WSL.")
        self.command, self.timeout, self.metric = list(command), timeout, metric
        self._folder = os.fsencode(folder) if folder else None
        self._keepers: dict[int, Keeper] = {}  # by thread
        self._starting = threading.Lock()
        self._closed = False

    def run(self, setting: Setting) -> Outcome:
        spelled = {name: _spelled(value) for name, value in setting.items()}
        words = [_PLACEHOLDER.sub(lambda m: spelled.get(m[1], m[0]), w) for w in self.command]
        pattern = self.metric and metric_pattern(self.metric)
        with self._starting:
            if self._closed:
                return Outcome(error="it was interrupted.")
            keeper = self._keeper()
        try:
            request = [*map(os.fsencode, words)], self._folder, self.timeout, pattern
            code, output, errors, line = keeper.run(request)
        except OSError as error:
            raise InputError(f"Cannot run {quoted(words[0], 200)}: {error.strerror}.") from None
        lines = _lines(output)
        if code != 0:
            return _failure(self._ending(code), _lines(errors) or lines)
        if self.metric:
            outcome = read_metric(self.metric, line)
        else:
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


def check_placeholders(command: Sequence[str], names: Sequence[str]) -> None:
    used = {name for word in command for name in _PLACEHOLDER.findall(word)}
    for name in names:
        if name not in used:
            raise InputError(f"The command has no {{{name}}}, so {name} would have no effect.")
    for word in command:
        if (lone := re.fullmatch(r"(?:[-\w]+=)?\{(\w+)\}", word)) and lone[1] not in names:
            raise InputError(
                f"The command has {{{lone[1]}}}, but --bounds or --choice does not name it."
            )


def names_in(command: Sequence[str], levels: Mapping[str, Sequence[str]]) -> list[str]:
    """Whatever in a command may name a file: a word, a part of one, or a Python module."""
    chosen = [(f"{{{name}}}", level) for name in levels for level in levels[name]]
    command = [*command, *(w.replace(*pair) for w in command for pair in chosen if pair[0] in w)]
    names = list(command)
    for word in command:
        names += [word.partition("=")[2], *_SEPARATORS.split(word)]
    names += [name[2:] for name in names if re.match(r"-\w", name)]  # as in -fconfig
    modules = re.findall(r"(?<!\S)-m\s+([\w.]+)", " ".join(command))
    names += [m.replace(".", "/") + end for m in modules for end in (".py", "/__main__.py")]
    # The program's /dev/stdout is not gdcli's.
    return [n for n in dict.fromkeys(names) if n not in ("", "-") and descriptor_named(n) is None]


def files_named(command: Sequence[str], levels: Mapping[str, Sequence[str]]) -> list[str]:
    """The names in a command, and the programs on the PATH that have those names."""
    names = names_in(command, levels)
    return names + [found for name in names if (found := shutil.which(name))]


def _spelled(value: float | str) -> str:
    """With no exponent, since many programs take -1e-05 for an option."""
    return value if isinstance(value, str) else format(Decimal(repr(value)), "f")


def _failure(cause: str, said: list[str]) -> Outcome:
    return Outcome(error="\n  ".join([f"{cause}.", *said[-_LINES_QUOTED:]]))


def _lines(printed: bytes) -> list[str]:
    return [line for line in printed.decode(errors="replace").splitlines() if line.strip()]
