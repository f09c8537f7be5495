"""No output may be a file that the run reads, or the place of another output."""

import os
import stat
from collections.abc import Iterable
from itertools import combinations, product

from gdcli.data.files.descriptors import STDERR, STDIN, STDOUT, Path, is_stream
from gdcli.problem.errors import InputError

_NAMES = {STDIN: "stdin", STDOUT: "stdout", STDERR: "stderr"}


def refuse_overlap(reads: Iterable[object], writes: Iterable[Path | int | None]) -> None:
    """`-` is stdin or stdout. Whatever is no file is passed over, such as columns in memory."""
    inputs = [STDIN if p == "-" else p for p in reads if isinstance(p, str | os.PathLike)]
    outputs = [STDOUT if p == "-" else p for p in writes if p is not None]
    for output, source in product(outputs, inputs):
        if _is_same(output, source):
            raise InputError(f"{_both(output, source)}, and writing it would destroy the input.")
    for pair in combinations(outputs, 2):
        take_turns = all(isinstance(output, int) or is_stream(output) for output in pair)
        if not take_turns and _is_same(*pair):
            raise InputError(f"{_both(*pair)}, and one output would destroy the other.")


def _is_same(one: Path | int, other: Path | int) -> bool:
    identity = _identity(one)
    return identity is not None and identity == _identity(other)


def _identity(file: Path | int) -> tuple[int, int] | str | None:
    """None for a terminal, a socket or a device, which is read and written with no harm."""
    try:
        status = os.stat(file)
    except OSError:
        return None if isinstance(file, int) else os.path.realpath(file)
    if stat.S_ISREG(status.st_mode) or stat.S_ISFIFO(status.st_mode):
        return status.st_dev, status.st_ino
    return None


def _both(one: Path | int, other: Path | int) -> str:
    first, second = (_NAMES[f] if isinstance(f, int) else os.fspath(f) for f in (one, other))
    return f"{first} is named twice" if first == second else f"{first} is the same file as {second}"
