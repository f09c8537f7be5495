"""Output files that appear whole or not at all, and whose failure never costs the result."""

import os
import warnings
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from typing import Literal, TextIO
lazy import shutil

from gdcli.data.files.descriptors import STDOUT, Descriptor, Path, descriptor_named, is_stream
from gdcli.problem.errors import InputError

_PACKAGE = os.path.dirname(os.path.dirname(__file__))
_NAME_KEPT = 40  # characters of a file's name in its draft's, which must not grow too long


class OutputWarning(UserWarning):
    """A file could not be written. The run went on, and its result is whole."""


class Output:
    """An open file that keeps its first failure for later."""

    def __init__(self, file: TextIO, is_stdout: bool) -> None:
        self.file, self._is_stdout = file, is_stdout
        self.failure: OSError | None = None

    def attempt[*Arguments](
        self, write: Callable[[*Arguments], object], *given: *Arguments
    ) -> None:
        """Call a function that writes to `file`, unless an earlier one failed."""
        if self.failure:
            return
        try:
            write(*given)
        except OSError as error:
            if self._is_stdout:  # then the result has no reader either
                raise
            self.failure = error


@contextmanager
def writing(path: Path) -> Iterator[Output]:
    """A stream is written through. Anything else is replaced by a draft, once that is complete.

    A path that cannot be opened is refused before any work is done. A later failure is a warning.
    """
    with ExitStack() as cleanup:
        try:
            target = None if is_stream(path) else os.path.realpath(path)
            file = _open_draft(target, cleanup) if target else _open_stream(path, cleanup)
        except OSError as error:
            raise InputError(f"Cannot write {path}: {error.strerror}.") from None
        output = Output(file, descriptor_named(path) == Descriptor(STDOUT))
        yield output
        output.attempt(file.flush)
        if target:
            output.attempt(_put_in_place, file, target)
    if output.failure:
        warn_unwritten(os.fspath(path), output.failure)


def warn_unwritten(name: str, error: OSError) -> None:
    message = f"Cannot write {name}: {error.strerror or error}."
    warnings.warn(message, OutputWarning, skip_file_prefixes=(_PACKAGE,))


def inert(text: str) -> str:
    """A text cell that a spreadsheet will not take for a formula."""
    return f"'{text}" if text.startswith(("=", "+", "-", "@", "\t", "\r")) else text


def _open_stream(path: Path, cleanup: ExitStack) -> TextIO:
    descriptor = descriptor_named(path)
    if descriptor and descriptor.is_ours:
        # Opened anew, it would have a position of its own, and write over what else goes there.
        return _open(os.dup(descriptor.number), "w", cleanup)
    return _open(path, "a", cleanup)


def _open_draft(target: str, cleanup: ExitStack) -> TextIO:
    folder, name = os.path.split(target)
    draft = os.path.join(folder, f"{name[:_NAME_KEPT]}.{os.urandom(4).hex()}.part")
    with suppress(FileNotFoundError):
        os.close(os.open(target, os.O_WRONLY))  # what may not be written may not be replaced
    cleanup.callback(_quietly, partial(os.remove, draft))
    file = _open(draft, "x", cleanup)
    with suppress(OSError):  # there may be no old file, or no modes on this disk
        shutil.copymode(target, draft)
    return file


def _open(file: Path | int, mode: Literal["w", "a", "x"], cleanup: ExitStack) -> TextIO:
    opened = open(file, mode, encoding="utf-8", newline="")  # noqa: SIM115
    cleanup.callback(_quietly, opened.close)  # which would repeat a write that failed
    return opened


def _put_in_place(draft: TextIO, target: str) -> None:
    os.fsync(draft.fileno())  # or a power cut could leave neither the old file nor the new
    draft.close()
    os.replace(draft.name, target)


def _quietly(step: Callable[[], object]) -> None:
    with suppress(OSError):
        step()
