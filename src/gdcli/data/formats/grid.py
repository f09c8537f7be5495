"""A table found among rows of cells, from a text file or from anything else that has them."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property
from itertools import islice

from gdcli.data.account import Account, SetAside, set_aside
from gdcli.data.cells.column import Column
from gdcli.data.cells.kinds import FLAGS, Kind, kind, tidy
from gdcli.data.cells.numbers import marks_proved, shared_unit, with_point
from gdcli.data.layout.body import Body
from gdcli.data.layout.finder import Finder, Layout, names_by_position
from gdcli.data.layout.names import are_units
from gdcli.data.layout.rows import Row
from gdcli.data.layout.shape import filled_width, is_rule
from gdcli.data.table import Table
from gdcli.problem.errors import InputError, listing
lazy from gdcli.data.cells.gaps import declared_codes
lazy from gdcli.data.cells.spellings import DATE, DURATION, WITH_UNIT


class GridTable(Table):
    def __init__(
        self,
        finder: Finder,
        layout: Layout,
        top: Sequence[Row],
        rows_from: Callable[[int], Iterable[Row]],
    ) -> None:
        """`finder` found `layout` in the rows at the `top`. `rows_from` takes a line's number."""
        finder.refuse_rivals(layout, top)
        self._given = _given_names(finder, layout)
        super().__init__(self._names(finder, layout), finder.reading)
        self._finder, self._layout, self._rows_from = finder, layout, rows_from
        self._above = [row for row in top if row.line < layout.rows[0].line]
        self._heading = [row for row in self._above if row.line >= layout.start]
        self._sample = layout.sample
        self._marks = marks_proved(
            tidy(cell) for index in layout.shape.numeric for cell in self._sampled(index)
        )
        self._account: Account | None = None
        self.encoding: str | None = None
        if not self._given:
            self.notes.append(f"There is no header, so the columns are {listing(self.names, 12)}.")

    @cached_property
    def numeric(self) -> list[str]:
        """Times of day and flags count only where a fit would otherwise have too few columns."""
        found = [index for index in range(len(self.names)) if self._is_numeric(index)]
        plain = [index for index in found if not _is_time_or_flag(self._first_value(index))]
        return list(dict.fromkeys(self.names[i] for i in (plain if len(plain) > 1 else found)))

    @property
    def source(self) -> Account:
        if self._account is None:
            for _ in self._rows():
                pass
        assert self._account is not None
        return self._account

    def text_rows(self) -> Iterator[Sequence[str]]:
        respelled = set(self._layout.shape.numeric if self._mark == "comma" else ())
        for row in self._rows():
            yield [with_point(c) if i in respelled else c for i, c in enumerate(row.cells)]

    def has_numbers(self, index: int) -> bool:
        return index in self._layout.shape.numeric

    def caption(self, index: int) -> str:
        line = self._layout.start - 1
        cells = next((row.cells for row in self._above if row.line == line), [])
        is_title = not any(map(str.strip, cells[1:]))
        return "" if is_title or index >= len(cells) else cells[index].strip()

    def naming_hint(self) -> str:
        header, hint = self._layout.header, ""
        if not self.reading.columns:
            origin = f"from line {header.row.line}" if header else "by position"
            hint = f" They are named {origin}; --columns names them anew."
        if self.encoding not in (None, "utf-8") and not self.reading.encoding:
            hint += f" The file is not UTF-8, and was read as {self.encoding}: try --encoding."
        return hint

    def locate(self, row: int) -> str:
        return f"line {next(islice(self._rows(), row, None)).line}"

    @property
    def _mark(self) -> str:
        return self.reading.decimal or ("comma" if self._marks == {"comma"} else "point")

    def _names(self, finder: Finder, layout: Layout) -> list[str]:
        if not self._given and finder.reading.stack is not None and layout.shape.width > 2:
            return ["x", "y", *(f"column{n + 1}" for n in range(2, layout.shape.width))]
        if not self._given:
            return names_by_position(layout.shape, finder.wanted)
        return [name or f"column{index + 1}" for index, name in enumerate(self._given)]

    def _columns(self, indexes: Sequence[int]) -> list[Column]:
        columns = zip(indexes, self._converted(indexes), strict=True)
        return [column._replace(unit=column.unit or self._unit(i)) for i, column in columns]

    def _converted(self, indexes: Sequence[int]) -> list[Column]:
        cells: list[list[str]] = [[] for _ in indexes]
        pairs = list(zip(cells, indexes, strict=True))
        for row in self._rows():
            for column, index in pairs:
                column.append(row.cells[index])
        return [self._from_cells(index, column, self._marks) for column, index in pairs]

    def _unit(self, index: int) -> str | None:
        """From a row of units under the header."""
        for row in self._heading[1:]:
            if len(row.cells) == len(self.names) and are_units(row.cells) and not is_rule(row):
                return row.cells[index].strip().strip("[]()") or None
        return None

    def _rows(self) -> Iterator[Row]:
        body = self._body()
        yield from body.rows(self._rows_from(self._layout.rows[0].line))
        self._account = self._account_of(body)

    def _body(self) -> Body:
        return Body(self._finder, self._layout, self.names, self._above)

    def _account_of(self, body: Body) -> Account:
        header = None if self.reading.columns else self._layout.header
        spans: list[SetAside] = []
        if self.reading.skip:
            spans.append({"lines": [1, self.reading.skip], "reason": "--skip"})
        for row in self._above:
            if not header or row.line < header.row.line:
                set_aside(spans, row.line, "above the table", 0)
            elif row.line > header.row.line:
                is_units = are_units(row.cells) and not is_rule(row)
                set_aside(spans, row.line, "units" if is_units else "under the header", 0)
        remarks = [row.text for row in self._above if not header or row is not header.row]
        remarks += body.remarks
        unheaded = "--columns" if self.reading.columns else "position"
        return {
            "lines": [self._layout.rows[0].line, body.last.line],
            "names_from": header.origin if header else unheaded,
            "names_line": header.row.line if header else None,
            "set_aside": spans + body.set_aside,
            "missing_codes": sorted({*declared_codes(remarks)}) if remarks else [],
            "encoding": self.encoding,
        }

    def _sampled(self, index: int) -> list[str]:
        return [cells[index] for cells in self._sample if index < len(cells)]

    def _first_value(self, index: int) -> str:
        return next((tidy(c) for c in self._sampled(index) if kind(c) is Kind.VALUE), "")

    def _is_numeric(self, index: int) -> bool:
        is_named = not self._given or bool(self._given[index])
        cells, first = self._sampled(index), self._first_value(index)
        if all(kind(cell) is Kind.MISSING for cell in cells):  # it may start late
            is_expected = is_named and bool(self._given) and index < self._layout.shape.width
            kinds = (kind(row.cells[index]) for row in self._rows()) if is_expected else iter(())
            return next((k for k in kinds if k is not Kind.MISSING), None) is Kind.VALUE
        if WITH_UNIT.fullmatch(first) and not shared_unit(cells):
            return False
        return index in self._layout.shape.numeric and (is_named or bool(DATE.fullmatch(first)))


def _given_names(finder: Finder, layout: Layout) -> list[str]:
    """By --columns or by the header. An empty name is none."""
    if not (names := list(finder.reading.columns)):
        names = layout.header.names if layout.header else []
        unnamed = layout.shape.width - len(names) if finder.reading.stack is not None else 0
        return names and names + [""] * unnamed
    filled = max(map(filled_width, layout.rows))
    if not layout.shape.numeric[-1] < len(names) <= max(filled, layout.shape.width):
        raise InputError(
            f"--columns has {len(names)} names, but the rows from line {layout.rows[0].line} "
            f"have {filled} cells."
        )
    return names


def _is_time_or_flag(cell: str) -> bool:
    return cell.lower() in FLAGS or bool(DURATION.fullmatch(cell))
