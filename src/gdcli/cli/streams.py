"""The command's stdin, stdout and stderr, which may be closed, or redirected onto its files."""

import io
import os
import sys
from collections.abc import Sequence
from contextlib import suppress

from gdcli.data.files.descriptors import STDERR, STDOUT, Descriptor, descriptor_named
from gdcli.data.files.overlap import refuse_overlap
from gdcli.problem.errors import InputError


class StdoutTaken(InputError):
    """Stdout is redirected onto one of the run's files, so nothing may be printed to it."""


class _Messages(io.TextIOWrapper):
    """A message that cannot be shown, as after a hang-up, must not cost the result."""

    def write(self, text: str) -> int:
        with suppress(OSError):
            super().write(text)
        return len(text)

    def flush(self) -> None:
        with suppress(OSError):
            super().flush()


def repair_streams() -> None:
    """Give each closed stream a stand-in, or the next file to be opened would take its number."""
    # Each is opened the wrong way round, so that using it fails as a closed one would.
    if sys.stdin is None:
        sys.stdin = os.fdopen(os.open(os.devnull, os.O_WRONLY))
    if sys.stdout is None:
        sys.stdout = os.fdopen(os.open(os.devnull, os.O_RDONLY), "w")
    if sys.stderr is None:
        sys.stderr = os.fdopen(os.open(os.devnull, os.O_RDONLY), "w")
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    if isinstance(errors := sys.stderr, io.TextIOWrapper):
        encoding = errors.encoding
        sys.stderr = _Messages(errors.detach(), encoding, "backslashreplace", line_buffering=True)


def check_outputs(reads: Sequence[str | None], writes: Sequence[str | None], as_json: bool) -> None:
    """Refuse a command whose outputs, with those that the shell gave it, would destroy a file."""
    paths = [path for path in writes if path is not None]
    try:
        refuse_overlap(reads, [STDOUT])
        for path in paths:
            refuse_overlap([], [STDOUT, path])
    except InputError as error:
        raise StdoutTaken(error) from None
    refuse_overlap(reads, paths)
    for path in paths:
        refuse_overlap([], [STDERR, path])
        descriptor = descriptor_named(path)
        # A number that is free now could soon be that of another of the run's files.
        if descriptor and path != "-" and not os.path.exists(path):
            raise InputError(f"Cannot write {path}: it is not open.")
        if as_json and descriptor == Descriptor(STDOUT):
            raise InputError(f"--json needs stdout to itself. Name a file in place of {path}.")
