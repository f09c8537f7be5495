"""A table on a sheet of an Excel or OpenDocument workbook."""

import io
from collections.abc import Callable, Collection, Iterator, Sequence
from datetime import date, time, timedelta
from functools import cache
from itertools import dropwhile
from typing import NamedTuple

from python_calamine import (
    CalamineError,
    CalamineWorkbook,
    CellError,
    MergedCellsNotSupported,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from gdcli.data.cells.gaps import is_code
from gdcli.data.files.content import Content
from gdcli.data.formats.grid import GridTable
from gdcli.data.layout.finder import WINDOW, Finder, Layout
from gdcli.data.layout.names import Wanted
from gdcli.data.layout.rows import Row
from gdcli.data.reading import Reading
from gdcli.data.table import folded
from gdcli.problem.errors import InputError, listing, quoted
lazy from gdcli.data.formats.merges import Merge, merged_over_rows

type Merges = dict[str, list[Merge]]  # by sheet


class _Sheet(NamedTuple):
    name: str
    rows: list[Row]
    layout: Layout | None


class SheetTable(GridTable):
    """A line is a row of the sheet, under the number that the sheet shows."""

    def __init__(self, content: Content, reading: Reading, wanted: Collection[str]) -> None:
        for name in ("sep", "encoding"):
            if getattr(reading, name) is not None:
                raise InputError(f"--{name} is for a text file, and this is a workbook.")
        finder = Finder(reading, Wanted(wanted))
        try:
            book = CalamineWorkbook.from_filelike(io.BytesIO(packed := content.read()))
            merges = cache(lambda: merged_over_rows(packed))
            sheets = [_read(book, name, finder, merges) for name in _offered(book, reading)]
        except BaseException as error:
            # Rust's panic on a damaged file has no class that can be imported.
            if not isinstance(error, CalamineError) and type(error).__name__ != "PanicException":
                raise
            raise InputError(
                f"{content.path} cannot be read as a workbook ({error}). "
                "Save the table as .xlsx or as CSV."
            ) from None
        name, rows, layout = _with_table(sheets)
        assert layout

        def rows_from(line: int) -> Iterator[Row]:
            return dropwhile(lambda row: row.line < line, rows)

        super().__init__(finder, layout, rows[:WINDOW], rows_from)
        if len(book.sheet_names) > 1:
            self.notes.append(f"The table is on the sheet {name}.")


def _offered(book: CalamineWorkbook, reading: Reading) -> list[str]:
    """The sheet that --sheet gives by name or by number, or else those that can be seen."""
    sheets = [sheet for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    if (given := reading.sheet) is None:
        return [sheet.name for sheet in sheets if sheet.visible == SheetVisibleEnum.Visible]
    names = [sheet.name for sheet in sheets]
    for matches in (
        [name for name in names if name == given],
        [name for name in names if folded(name) == folded(given)],
        [name for number, name in enumerate(names, 1) if str(number) == given],
    ):
        if len(matches) == 1:
            return matches
    raise InputError(f"No sheet is named {quoted(given)}. The sheets are {listing(names, 20)}.")


def _with_table(sheets: list[_Sheet]) -> _Sheet:
    """The only one with the names that are looked for, or else the only one with a table."""
    found = [(sheet, sheet.layout) for sheet in sheets if sheet.layout]
    tables = (
        [sheet for sheet, layout in found if layout.is_named]
        or [sheet for sheet, layout in found if layout.is_table]
        or [sheet for sheet, _ in found]
    )
    if not tables:
        raise InputError(f"There are no rows of numbers on {listing(s.name for s in sheets)}.")
    if len(tables) > 1:
        names = listing((sheet.name for sheet in tables), 20)
        raise InputError(f"Several sheets have a table: {names}. Choose one with --sheet.")
    return tables[0]


def _read(
    book: CalamineWorkbook, name: str, finder: Finder, merges: Callable[[], Merges]
) -> _Sheet:
    try:
        sheet = book.get_sheet_by_name(name, load_merged_cells=True)
        merged = sheet.merged_cell_ranges
    except MergedCellsNotSupported:  # in OpenDocument
        sheet, merged = book.get_sheet_by_name(name, load_merged_cells=False), merges()[name]
    gaps = {text for text in finder.reading.missing if not is_code(text)}
    _, left = sheet.start or (0, 0)
    lines: Iterator[Sequence[object]] = sheet.iter_rows(preserve_errors=True)
    grid = {  # less its empty rows, of which one stray cell can make a million
        place: ["NA" if (text := _as_text(cell)) in gaps else text for cell in cells]
        for place, cells in enumerate(lines)
        if cells.count("") < len(cells)
    }
    for (first, column), (last, _) in merged:  # such a cell holds for each of its rows
        if first in grid and 0 <= column - left < sheet.width:
            for place in filter(grid.__contains__, range(first + 1, last + 1)):
                grid[place][column - left] = grid[first][column - left]
    rows = [
        Row(place + 1, cells, "\t".join(cells))
        for place, cells in grid.items()
        if place >= (finder.reading.skip or 0) and any(cells)
    ]
    return _Sheet(sheet.name, rows, finder.best(rows[:WINDOW]))


def _as_text(cell: object) -> str:
    """As a CSV file would have it, with no digit lost."""
    match cell:
        case float():
            return _number(cell)
        case date() | time():
            return cell.isoformat()
        case timedelta():
            minutes, seconds = divmod(abs(cell.total_seconds()), 60)
            sign = "-" if cell < timedelta() else ""
            clock = f"{sign}{minutes // 60:.0f}:{minutes % 60:02.0f}:{seconds:09.6f}"
            return clock.removesuffix(".000000")
        case CellError():
            return cell.value
    return str(cell).strip()


def _number(value: float) -> str:
    return repr(value).removesuffix(".0")
