"""A text file with no numbers in it, which is of use only to a network."""

from collections import Counter
from collections.abc import Iterator, Sequence

from gdcli.data.account import Account, SetAside, set_aside
from gdcli.data.cells.column import Column
from gdcli.data.files.content import Content
from gdcli.data.formats.lines import Text
from gdcli.data.layout.rows import Row, as_used, split
from gdcli.data.layout.shape import filled_width, is_remark
from gdcli.data.reading import SPACES, Reading
from gdcli.data.table import Table
from gdcli.problem.errors import InputError, listing, quoted

_SEPARATORS = "\t", ";", "|", ",", SPACES  # the first that parts most lines is the one
_GLANCE = 200  # lines


class WordsTable(Table):
    """It begins at the first line that is as wide as most, which names the columns unless its
    words come again below."""

    def __init__(self, content: Content, reading: Reading) -> None:
        text, start = Text(content, reading.encoding), reading.skip or 0
        top = text.lines[: start + _GLANCE]
        separators = (as_used(sign, top[start:]) for sign in _separators(reading))
        shapes = ((each, _usual_width(split(top, each, start))) for each in separators)
        separator, width = next((shape for shape in shapes if shape[1] > 1), (",", 1))
        self._rows, aside = _table(split(text.lines, separator, start), width)
        header = None
        if self._rows and not _recurs(self._rows):
            header = self._rows.pop(0)
        if not self._rows:
            raise InputError("The file has no rows of data.")
        if reading.columns and len(reading.columns) != width:
            raise InputError(f"--columns has {len(reading.columns)} names, for {width} columns.")
        plain = [*(f"x{place}" for place in range(1, width)), "y"]
        own = (
            [cell.strip() or name for cell, name in zip(header.cells, plain, strict=False)]
            if header
            else plain
        )
        super().__init__(reading.columns or own, reading)
        if not (header or reading.columns):
            self.notes.append(f"There is no header, so the columns are {listing(plain, 12)}.")
        self._account = Account(
            lines=[self._rows[0].line, self._rows[-1].line],
            names_from="--columns" if reading.columns else "header" if header else "position",
            names_line=header.line if header else None,
            set_aside=aside,
            missing_codes=[],
            encoding=text.encoding,
        )

    @property
    def numeric(self) -> list[str]:
        return []

    @property
    def source(self) -> Account:
        return self._account

    def text_rows(self) -> Iterator[Sequence[str]]:
        return (row.cells for row in self._rows)

    def locate(self, row: int) -> str:
        return f"line {self._rows[row].line}"

    def _columns(self, indexes: Sequence[int]) -> list[Column]:
        return [*map(self._from_cells, indexes, self._text_columns(indexes), strict=True)]


def _separators(reading: Reading) -> Sequence[str]:
    return [reading.sep] if reading.sep else _SEPARATORS


def _usual_width(rows: Iterator[Row]) -> int:
    widths = Counter(filled_width(row) for row in rows if not is_remark(row))
    return max(widths, key=lambda width: (widths[width], -width), default=0)


def _table(rows: Iterator[Row], width: int) -> tuple[list[Row], list[SetAside]]:
    used: list[Row] = []
    aside: list[SetAside] = []
    for row in rows:
        if is_remark(row) or (not used and filled_width(row) < width):
            reason = "comment" if used else "above the table"
            set_aside(aside, row.line, reason, used[-1].line if used else 0)
        elif filled_width(row) <= width <= len(row.cells):
            used.append(row._replace(cells=row.cells[:width]))
        else:
            raise InputError(
                f"At line {row.line} there are {len(row.cells)} cells instead of {width}: "
                f"{quoted(row.text.strip())}. If the table is misread, give --sep or --skip."
            )
    return used, aside


def _recurs(rows: list[Row]) -> bool:
    """Whether most of the first row's cells stand again in their columns."""
    first, *rest = (row.cells for row in rows)
    again = sum(any(cells[place] == cell for cells in rest) for place, cell in enumerate(first))
    return 2 * again > len(first)
