"""A table in a text file."""

import re
from collections.abc import Collection, Iterator, Sequence
from functools import cached_property
from itertools import islice
from unicodedata import normalize

from gdcli.data.body import data_rows
from gdcli.data.cells import DATE, CellError, marks_proved, shared_unit, tidy, to_column, with_point
from gdcli.data.content import Content, decode
from gdcli.data.layout import find_layout
from gdcli.data.rows import Row, kind, lines_of
from gdcli.data.table import Column, Spelling, Table
lazy from gdcli.data.bulk import read_plain

_BULK = 1 << 20  # bytes past which loading Arrow's reader pays


class TextTable(Table):
    def __init__(self, content: Content, spelling: Spelling, wanted: Collection[str]) -> None:
        self._content, self.spelling = content, spelling
        self._is_bulk = content.size > _BULK and b"\0" not in content.head
        if self._is_bulk:
            end = max(map(content.head.rfind, (b"\n", b"\r")))
            head = decode(content.head[: end + 1 or None])
        else:
            head = self._text
        self.layout = layout = find_layout(list(islice(lines_of(head), 2_000)), wanted)
        width = max(layout.width, len(layout.header or ()))
        given = [normalize("NFC", name) for name in layout.header or layout.comment_header or []]
        plain = _default_names(width, layout.numeric)
        if layout.header:
            plain = [f"column{index + 1}" for index in range(width)]
        self.names = [(given[i] if i < len(given) else "") or plain[i] for i in range(width)]
        self._given = given
        self.aliases = {} if layout.header else dict(zip(plain, self.names, strict=True))
        if layout.comment_header and not layout.header:  # the mark may belong to the name
            self.aliases |= {f"{mark} {self.names[0]}": self.names[0] for mark in "#%"}
        self.notes = [f"Line {row.line} was read as units, not data." for row in layout.skipped]
        if not given:
            self.notes.append(f"There is no header, so the columns are {', '.join(plain[:12])}.")
        self._marks = marks_proved(tidy(row[i]) for row in layout.sample for i in layout.numeric)
        dotted = (re.fullmatch(r"\d+\.\d{3}", cell) for row in layout.sample for cell in row)
        if layout.separator == ";" and not self._marks and any(dotted):
            self._marks = {"comma"}  # which semicolons suggest, so that 1.200 is asked about
        self._mark = spelling.decimal or ("comma" if self._marks == {"comma"} else "point")

    @cached_property
    def numeric(self) -> list[str]:  # type: ignore[override]
        found = []
        for index, cells in enumerate(zip(*self.layout.sample, strict=True)):
            is_named = not self._given or any(self._given[index : index + 1])
            if is_named and not any(kind(cell) != "missing" for cell in cells):
                filled = (
                    row.cells[index] for row in self._rows() if kind(row.cells[index]) != "missing"
                )
                is_numeric = kind(next(filled, "")) == "value"
            else:
                is_numeric = index in self.layout.numeric or bool(shared_unit(cells))
            if is_numeric and (is_named or DATE.fullmatch(cells[0])):
                found.append(self.names[index])
        return found

    def read(self, names: Sequence[str]) -> list[Column]:
        indexes = [self.index(name) for name in names]
        if self._is_bulk and (columns := self._read_bulk(indexes)):
            return columns
        cells: list[list[str]] = [[] for _ in indexes]
        for row in self._rows():
            for column, index in zip(cells, indexes, strict=True):
                column.append(row.cells[index])
        columns = []
        for name, column in zip(names, cells, strict=True):
            try:
                columns.append(to_column(column, self.spelling, self._marks))
            except CellError as error:
                raise self.refuse(error.row, name, str(error)) from None
            if unit := columns[-1].unit:
                self.notes.append(f"The {unit} in each cell of {name} was left off.")
        return columns

    def text_rows(self) -> Iterator[Sequence[str]]:
        respelled = self.layout.numeric if self._mark == "comma" else ()
        for _, cells in self._rows():
            for index in respelled:
                cells[index] = with_point(cells[index])
            yield cells

    def locate(self, row: int) -> str:
        return f"line {next(islice(self._rows(), row, None)).line}"

    @cached_property
    def _text(self) -> str:
        return decode(self._content.read()).replace("\x1a", "")  # the end mark of old programs

    def _rows(self) -> Iterator[Row]:
        return data_rows(self._text, self.layout, self)

    def _read_bulk(self, indexes: list[int]) -> list[Column] | None:
        if len(self._marks) > 1 or len(self.layout.header or self.names) != self.layout.width:
            return None
        return read_plain(self._content, self.layout, indexes, self._mark)


def _default_names(width: int, numeric: list[int]) -> list[str]:
    """x and y, or x1, x2, ... and y."""
    names = ["x", "x"] if width <= 2 else [f"x{index + 1}" for index in range(width)]
    if len(numeric) > 1:
        names[numeric[-1]] = "y"
    elif width == 2:
        names[1 - numeric[0]] = "label"
    return names[:width]
