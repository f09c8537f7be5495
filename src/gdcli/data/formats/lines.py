"""The lines of a text file. A large one can be looked at from its two ends."""

import re
from collections.abc import Iterator
from functools import cached_property
from itertools import islice
from typing import NamedTuple

import numpy as np
lazy from charset_normalizer import from_bytes

from gdcli.data.files.content import Content
from gdcli.problem.errors import InputError

_ENCODINGS = ["utf_8", "utf_16", "cp1252", "latin_1"]
_TAIL = 1 << 13  # bytes, which hold a footer and the last rows above it
_CHUNK = 1 << 16  # bytes; larger ones would each be fresh memory from the system
_END_MARK = b"\x1a"  # of old programs, which only the ordinary reader removes
_LONE_RETURN = re.compile(rb"\r(?!\n)")


class Span(NamedTuple):
    """Whole lines of a file."""

    content: Content
    start: int
    end: int
    lines: int
    has_quotes: bool

    def chunks(self) -> Iterator[bytes]:
        with self.content.open() as stream:
            stream.seek(self.start)
            for position in range(self.start, self.end, _CHUNK):
                yield stream.read(min(_CHUNK, self.end - position))


class Ends(NamedTuple):
    middle: Span  # from the first row of data to the tail
    first_line: int
    tail: list[str]
    tail_sizes: list[int]  # of its lines, in bytes

    @property
    def lines_before_tail(self) -> int:
        return self.first_line - 1 + self.middle.lines

    def span_to(self, line: int) -> Span:
        """From the first row of data to the end of a line in the tail."""
        count, middle = line - self.lines_before_tail, self.middle
        end = middle.end + sum(self.tail_sizes[:count])
        return middle._replace(end=end, lines=middle.lines + count)


class Text:
    def __init__(self, content: Content, encoding: str | None) -> None:
        self._content, self._given = content, encoding
        self.encoding = encoding
        # Only then can lines be cut from the bytes, before they are decoded.
        self._has_byte_lines = b"\0" not in content.head and not _LONE_RETURN.search(content.head)

    @cached_property
    def lines(self) -> list[str]:
        """The last is empty if the file ends with a line end."""
        return self._decoded(self._content.read())

    def top(self, count: int) -> list[str]:
        if not self._has_byte_lines:
            return self.lines[:count]
        head = self._top_bytes(count)
        lines = self._decoded(head)
        if len(head) == self._content.size:
            self.lines = lines
        return lines[:count]

    def ends(self, first_line: int) -> Ends | None:
        if not self._has_byte_lines:
            return None
        start, size = len(self._top_bytes(first_line - 1)), self._content.size
        with self._content.open() as stream:
            stream.seek(max(start, size - _TAIL))
            stream.readline()
            end, tail = stream.tell(), stream.read()
        middle = Span(self._content, start, end, 0, has_quotes=False)
        if _END_MARK in tail.removesuffix(b"\n" + _END_MARK):
            return None
        lines, has_quotes = 0, b'"' in tail
        for chunk in middle.chunks():
            if _END_MARK in chunk:
                return None
            lines += _count_lines(chunk)
            has_quotes |= b'"' in chunk
        middle = middle._replace(lines=lines, has_quotes=has_quotes)
        sizes = [*map(len, tail.splitlines(keepends=True))]
        text, _ = decode(tail, self._given)
        return Ends(middle, first_line, _lines_of(text), sizes)

    def _top_bytes(self, count: int) -> bytes:
        with self._content.open() as stream:
            return b"".join(islice(stream, count))

    def _decoded(self, content: bytes) -> list[str]:
        text, self.encoding = decode(content, self._given)
        return _lines_of(text)


def decode(content: bytes, encoding: str | None = None) -> tuple[str, str]:
    """The text and its encoding: the first that fits, since the likeliest can garble UTF-8."""
    if encoding:
        try:
            return content.decode(encoding), encoding
        except UnicodeError:
            raise InputError(f"The file is not in {encoding}, as --encoding has it.") from None
    if content.isascii():
        return content.decode(), "utf-8"
    fits = from_bytes(content, cp_isolation=_ENCODINGS, threshold=1e9, preemptive_behaviour=False)
    best = min(fits, key=lambda fit: _ENCODINGS.index(fit.encoding), default=None)
    return (str(best), best.encoding.replace("_", "-")) if best else ("", "utf-8")


def _count_lines(chunk: bytes) -> int:
    """Several times faster than `bytes.count`."""
    return int(np.count_nonzero(np.frombuffer(chunk, np.uint8) == ord("\n")))


def _lines_of(text: str) -> list[str]:
    text = text.removeprefix("\ufeff").replace(_END_MARK.decode(), "")
    return text.replace("\r\n", "\n").replace("\r", "\n").split("\n")
