"""A table in a text file. No row is lost in silence: it is used, counted as missing, or refused."""

import io
import re
from collections.abc import Collection, Iterator, Sequence
from functools import cached_property
from itertools import islice
from unicodedata import normalize

from gdcli.core.errors import InputError, quoted
from gdcli.data.cells import CellError, marks_proved, shared_unit, tidy, to_column, with_point
from gdcli.data.content import Content, decode
from gdcli.data.layout import find_layout
from gdcli.data.rows import SPACES, TOTALS, Row, kind, split
from gdcli.data.table import Column, Spelling, Table

_BULK = 1 << 20  # bytes past which loading Arrow's reader pays


class TextTable(Table):
    def __init__(self, content: Content, spelling: Spelling, wanted: Collection[str]) -> None:
        self._content, self._spelling = content, spelling
        self._is_bulk = content.size > _BULK and b"\0" not in content.head
        if self._is_bulk:
            end = max(map(content.head.rfind, (b"\n", b"\r")))
            head = decode(content.head[: end + 1 or None])
        else:
            head = self._text
        self.layout = layout = find_layout(list(islice(_lines(head), 2_000)), wanted)
        width = max(layout.width, len(layout.header or ()))
        given = [normalize("NFC", name) for name in layout.header or layout.comment_header or []]
        plain = _default_names(width, layout.numeric)
        if layout.header:
            plain = [f"column{index + 1}" for index in range(width)]
        self.names = [(given[i] if i < len(given) else "") or plain[i] for i in range(width)]
        columns = enumerate(zip(*layout.sample, strict=True))
        measured = [i for i, cells in columns if i in layout.numeric or shared_unit(cells)]
        self.numeric = [self.names[i] for i in measured if not given or any(given[i : i + 1])]
        self.aliases = {} if layout.header else dict(zip(plain, self.names, strict=True))
        self.notes = [f"Line {row.line} was read as units, not data." for row in layout.skipped]
        if not given:
            self.notes.append(f"There is no header, so the columns are {', '.join(plain[:12])}.")
        self._marks = marks_proved(tidy(row[i]) for row in layout.sample for i in layout.numeric)
        self._mark = spelling.decimal or ("comma" if self._marks == {"comma"} else "point")
        self._labels = [index for index in range(layout.width) if index not in layout.numeric]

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
                columns.append(to_column(column, self._spelling, self._marks))
            except CellError as error:
                raise self.refuse(error.row, name, str(error)) from None
            if unit := shared_unit(column):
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
        return decode(self._content.read())

    def _rows(self) -> Iterator[Row]:
        layout, totals = self.layout, re.compile(TOTALS, re.IGNORECASE)
        width = len(layout.header or self.names)
        lines = islice(_lines(self._text), layout.first_line - 1, None)
        for row in split(lines, layout.separator, layout.first_line):
            line, cells = row
            if row.is_comment and not self._is_labelled_data(cells):
                continue
            if len(cells) != width:
                self._fit_width(row, width)
            if len(cells) < len(self.names):
                cells += [""] * (len(self.names) - len(cells))
            for index in self._labels:
                if totals.match(cells[index]):
                    raise InputError(
                        f"At line {line}, column {quoted(self.names[index])}: "
                        f"{quoted(cells[index])} marks a totals row. Remove it."
                    )
                if "\n" in cells[index] and _holds_rows(cells[index], layout.separator, width):
                    raise InputError(f"At line {line}: a quotation mark is never closed.")
            yield row

    def _is_labelled_data(self, cells: list[str]) -> bool:
        """A row whose label happens to begin like a comment, such as #12."""
        fits = 0 in self._labels and len(cells) == self.layout.width
        return fits and any(kind(cells[index]) == "value" for index in self.layout.numeric)

    def _fit_width(self, row: Row, width: int) -> None:
        line, cells = row
        comment = next((i for i, cell in enumerate(cells) if re.search(r"(^| )#( |$)", cell)), None)
        if comment is not None and len(cells) > width >= comment:
            del cells[width:]
        # Between spaces an empty cell leaves no trace, so there is no telling which one it was.
        unclear = self.layout.separator == SPACES and len(cells) <= max(self.layout.numeric)
        if unclear or any(map(str.strip, cells[width:])):
            raise InputError(
                f"At line {line} there are {len(cells)} cells instead of {width}: "
                f"{quoted(self.layout.separator.join(cells))}."
            )
        del cells[width:]

    def _read_bulk(self, indexes: list[int]) -> list[Column] | None:
        from gdcli.data.bulk import read_plain

        if len(self._marks) > 1 or len(self.layout.header or self.names) != self.layout.width:
            return None
        return read_plain(self._content, self.layout, indexes, self._mark)


def _lines(text: str) -> Iterator[str]:
    return io.StringIO(text, newline=None)


def _holds_rows(cell: str, separator: str, width: int) -> bool:
    """Whether a quoted cell has swallowed rows of the table."""
    rows = [line.split(separator) for line in cell.splitlines()[1:]]
    return any(len(row) == width and "value" in map(kind, row) for row in rows)


def _default_names(width: int, numeric: list[int]) -> list[str]:
    """x and y, or x1, x2, ... and y."""
    names = ["x", "x"] if width <= 2 else [f"x{index + 1}" for index in range(width)]
    if len(numeric) > 1:
        names[numeric[-1]] = "y"
    elif width == 2:
        names[1 - numeric[0]] = "label"
    return names[:width]
