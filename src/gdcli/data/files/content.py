"""The bytes of a file or of stdin, unpacked if they are gzip."""

import io
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO
lazy import gzip
lazy import zlib

from gdcli.problem.errors import InputError

MAX_BYTES = 2_000_000_000
HEAD = 1 << 17  # bytes that a file is judged by
_CHUNK = 1 << 24
_GZIP = b"\x1f\x8b"


class Content:
    """A plain file stays on disk until it is read; anything else is held in memory."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path = os.fspath(path)
        self.held: bytes | None = None
        if self.path == "-" or not os.path.isfile(path):
            with self.open() as stream:
                self.held = _limited(stream)
        if self.read(len(_GZIP)) == _GZIP:
            self.held = self._unpacked()
        self.size = os.path.getsize(path) if self.held is None else len(self.held)
        _check_size(self.size)
        self.head = self.read(HEAD)

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        try:
            if self.held is not None or self.path == "-":
                yield sys.stdin.buffer if self.held is None else io.BytesIO(self.held)
            else:
                with open(self.path, "rb") as file:
                    yield file
        except OSError as error:
            raise InputError(f"Cannot read {self.path}: {error.strerror}.") from None

    def read(self, size: int = -1) -> bytes:
        with self.open() as stream:
            return stream.read(size)

    def _unpacked(self) -> bytes:
        with self.open() as stream:
            try:
                return _limited(gzip.GzipFile(fileobj=stream))
            except OSError, EOFError, zlib.error:
                raise InputError(f"{self.path} is a damaged gzip file.") from None


def _limited(stream: io.Reader[bytes]) -> bytes:
    whole = io.BytesIO()
    while chunk := stream.read(_CHUNK):
        _check_size(whole.tell() + whole.write(chunk))
    return whole.getvalue()


def _check_size(size: int) -> None:
    if size > MAX_BYTES:
        raise InputError(f"The data is larger than the limit of {MAX_BYTES / 1e9:g} GB.")
