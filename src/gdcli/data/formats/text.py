"""A table in a text file: the separator under which the best one is found."""

import re
from collections import deque
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import cached_property
from itertools import chain, islice
from typing import NamedTuple

from gdcli.data.cells.column import Column
from gdcli.data.cells.kinds import Kind, kind
from gdcli.data.files.content import Content
from gdcli.data.formats.grid import GridTable
from gdcli.data.formats.lines import Text
from gdcli.data.layout.finder import WINDOW, Finder, Layout
from gdcli.data.layout.names import Wanted
from gdcli.data.layout.rows import SPACINGS, STAMPED_SPACES, WIDE_SPACES, Row, as_used, split
from gdcli.data.reading import SPACES, Reading
from gdcli.problem.errors import InputError, quoted
lazy from gdcli.data.cells.gaps import is_code
lazy from gdcli.data.formats.bulk import PlainRows

BULK = 1 << 19  # bytes past which loading a compiled reader pays
_SEPARATORS = ("\t", ";", "|", ",", SPACES, WIDE_SPACES)  # the first wins a tie
_STATED = re.compile(r'"?sep=([,;|\t])"?[\s,;]*')
_COMPARED = 10  # rows by which separators are compared
_GLANCE = 200  # lines, which are enough unless much comes before the table


class NoNumbersError(InputError):
    pass


class _Attempt(NamedTuple):
    """The top of a file, as one separator would have it."""

    separator: str
    finder: Finder
    layout: Layout
    top: list[Row]

    def merit(self) -> tuple[bool, bool, int, bool]:
        """Under the right separator the header fits, and the most digits are in values."""
        layout, (width, numeric) = self.layout, self.layout.shape
        cells = (
            row.cells[index]
            for row in layout.rows[:_COMPARED]
            for index in numeric
            if index < len(row.cells)
        )
        digits = len(re.sub(r"\D+", "", "".join(c for c in cells if kind(c) is Kind.VALUE)))
        fits = layout.header is not None and layout.header.is_sure and len(numeric) > 1
        return self.is_named, fits and self._has_all_names, digits, width > 1

    @property
    def is_named(self) -> bool:
        return self.layout.is_named and self._has_all_names

    @property
    def _has_all_names(self) -> bool:
        header = self.layout.header
        return header is not None and header.reaches(self.layout.shape)


class TextTable(GridTable):
    def __init__(self, content: Content, reading: Reading, wanted: Collection[str]) -> None:
        self._kept: list[Row] = []  # to spare another pass
        self._text = text = Text(content, reading.encoding)
        self._separator, finder, layout, top = _find(text, reading, Wanted(wanted))
        super().__init__(finder, layout, top, self._split_from)
        self._size, self.encoding = content.size, text.encoding
        dotted = (re.fullmatch(r"\d+\.\d{3}", cell) for row in self._sample for cell in row)
        if self._separator == ";" and not self._marks and any(dotted):
            self._marks = {"comma"}  # which semicolons suggest, so that 1.200 is asked about

    def _split_from(self, line: int) -> Iterable[Row]:
        return _with_gaps(split(self._text.lines, self._separator, line - 1), self.reading)

    def _rows(self) -> Iterator[Row]:
        if self._kept:
            yield from self._kept
            return
        yield from super()._rows()
        self._refuse_cut(self._text.lines[-1], len(self._text.lines), self.source["lines"][1])

    def _refuse_cut(self, last_line: str, line: int, last_used: int) -> None:
        """A short row with no line end is what an interrupted copy leaves."""
        row = next(split([last_line], self._separator), None) if line == last_used else None
        if row and len(row.cells) < min(self._layout.shape.width, len(self.names)):
            raise InputError(f"The file ends in the middle of line {line}: {quoted(row.text)}.")

    def _converted(self, indexes: Sequence[int]) -> list[Column]:
        columns = self._plain_rows.read(indexes) if self._plain_rows else None
        if columns is None:
            self._account = self._account if self._kept else None
            return super()._converted(indexes)
        return columns

    def text_rows(self) -> Iterator[Sequence[str]]:
        is_verbatim = self._mark == "point" and self.encoding in (None, "utf-8")
        if self._plain_rows and is_verbatim and len(self.names) == self._layout.shape.width:
            return self._plain_rows.text_rows() or super().text_rows()
        return super().text_rows()

    def _text_columns(self, indexes: Sequence[int]) -> Iterable[list[str]]:
        if self._size <= BULK:  # and its numbers will be asked for next
            self._kept = list(self._rows())
        is_verbatim = self._mark == "point" or {*indexes}.isdisjoint(self._layout.shape.numeric)
        if self._plain_rows and is_verbatim and self.encoding in (None, "utf-8"):
            return self._plain_rows.texts(indexes) or super()._text_columns(indexes)
        return super()._text_columns(indexes)

    @cached_property
    def _plain_rows(self) -> PlainRows | None:
        """In a large file, the table's extent as its two ends give it to the ordinary reader.

        A compiled reader then takes the rows, if it finds that every one is ordinary. Whatever
        is not, and every error, is left to the ordinary reader, so size changes no result.
        """
        first, (width, _) = self._layout.rows[0].line, self._layout.shape
        has_values = any(kind(cell) is Kind.VALUE for row in self._heading for cell in row.cells)
        if self._size <= BULK or has_values or len(self._marks) > 1 or len(self.names) < width:
            return None
        if not (ends := self._text.ends(first)):
            return None
        tail = list(split(ends.tail, self._separator, offset=ends.lines_before_tail))
        body = self._body()
        try:
            rows = _with_gaps(chain(self._layout.rows[:1], tail), self.reading)
            deque(body.rows(rows), maxlen=0)
            last = body.last
            self._refuse_cut(ends.tail[-1], ends.lines_before_tail + len(ends.tail), last.line)
        except InputError:
            return None
        if last.line == first or any(span["lines"][0] < last.line for span in body.set_aside):
            return None
        self._account = self._account_of(body)
        span = ends.span_to(last.line)
        return PlainRows(span, self._separator, self._layout, self.reading, self._marks, self._mark)


def _find(text: Text, reading: Reading, wanted: Wanted) -> _Attempt:
    skip = reading.skip or 0
    for count in (_GLANCE, WINDOW):
        lines = text.top(skip + count)
        best = _best(list(_attempts(lines, reading, wanted)))
        if len(lines) < skip + count or (best and _is_settled(best)):
            break
    if best is None:
        place = f" after line {skip}" if skip else ""
        if len(lines) == skip + WINDOW:
            place += f" in {WINDOW:,} lines. If they come later, give --skip"
        raise NoNumbersError(f"The file has no rows of numbers{place}.")
    return best


def _best(attempts: list[_Attempt]) -> _Attempt | None:
    """A wrong separator may still find a few rows in the settings, but not the bulk of them."""
    most = max((attempt.layout.height for attempt in attempts), default=0)
    fair = [each for each in attempts if each.is_named or 2 * each.layout.height >= most]
    return max(fair, key=_Attempt.merit, default=None)


def _is_settled(attempt: _Attempt) -> bool:
    """Whether a table fills most of the glance, and is the one that is looked for."""
    layout = attempt.layout
    is_meant = layout.is_named or not layout.header or not attempt.finder.wanted
    return is_meant and layout.is_table and 2 * len(layout.rows) > _GLANCE


def _attempts(lines: list[str], reading: Reading, wanted: Wanted) -> Iterator[_Attempt]:
    start = reading.skip or 0
    text = "\n".join(islice(lines, start, None))
    separators = [each for each in _SEPARATORS if each in text or each == ","]
    if stated := _STATED.fullmatch(lines[0]):
        separators, start = [stated[1]], max(start, 1)
    elif "\t" in text and SPACES not in separators:
        separators.append(SPACES)
    if len(separators) > 1 and re.search(r"\d \d\d?:\d\d\S* ", text):
        separators.append(STAMPED_SPACES)
    found: list[list[str]] = []
    for sign in [reading.sep] if reading.sep else separators:
        separator = as_used(sign, lines[start:])
        finder = Finder(reading, wanted, is_spaced=separator in SPACINGS)
        top = list(_with_gaps(split(lines, separator, start), reading))
        if not (layout := finder.best(top)):
            continue
        # Spaces are no separator if they part the same cells as tabs did, or pad commas or bars.
        cells = [cell.strip(" ,;") for cell in layout.rows[-1].cells]
        if separator not in SPACINGS or not (
            cells in found or (found and "|" in layout.rows[0].cells)
        ):
            yield _Attempt(separator, finder, layout, top)
        found.append(cells)


def _with_gaps(rows: Iterable[Row], reading: Reading) -> Iterable[Row]:
    """A word that --missing names is a gap, also to the search for the table."""
    words = {text for text in reading.missing if not is_code(text)}
    if not words:
        return rows
    return (
        row._replace(cells=["NA" if cell.strip() in words else cell for cell in row.cells])
        for row in rows
    )
