"""Where the table is among rows of cells: the longest run of rows of one shape.

Nothing here knows a file format. Whatever stands above, beside or below the run is set aside,
unless it is a table too.
"""

from collections.abc import Sequence
from itertools import dropwhile, groupby, takewhile
from typing import NamedTuple

from gdcli.data.cells.kinds import Kind, kind
from gdcli.data.layout.header import HeaderSearch
from gdcli.data.layout.names import Header, Wanted, are_units
from gdcli.data.layout.rows import Row, line_spacing
from gdcli.data.layout.shape import Role, Shape, filled_width, is_label, is_numbers, is_remark
from gdcli.data.reading import Reading
from gdcli.data.table import folded
from gdcli.problem.errors import InputError

WINDOW = 2_000  # lines in which a table must begin
_SAMPLE, _FEWEST_SAMPLED = 400, 10  # cells, and rows
_LONGEST_LIST = 10  # rows of one shape; more are a table even with labels and no header
_MOST_TABLES = 50  # of the runs in a window, the largest that are looked at


class Layout(NamedTuple):
    shape: Shape
    header: Header | None
    rows: list[Row]  # of data, as far as the window goes
    is_named: bool  # its header has the names that the caller looks for

    @property
    def start(self) -> int:
        return (self.header.row if self.header else self.rows[0]).line

    @property
    def is_headed(self) -> bool:
        return self.header is not None and (self.header.is_sure or self.is_named)

    @property
    def is_table(self) -> bool:
        """Not a list of settings, nor prose with numbers in it."""
        is_bare = all(kind(cell) is not Kind.TEXT for cell in self.rows[0].cells)
        header = self.header if self.is_headed else None
        is_covered = (
            header is not None and header.reaches(self.shape) and not are_units(header.names)
        )
        is_list = any(map(is_label, self.rows[0].cells[:2]))
        is_meant = self.is_named or is_bare or (is_covered and not is_list)
        return len(self.shape.numeric) > 1 and is_meant

    @property
    def height(self) -> int:
        """Its rows, if they have enough numbers to fit anything to."""
        return len(self.rows) if len(self.shape.numeric) > 1 else 0

    def holds(self, row: Row) -> bool:
        return self.start <= row.line <= self.rows[-1].line

    @property
    def sample(self) -> list[list[str]]:
        """The cells of enough rows to judge the columns by."""
        count = max(_SAMPLE // self.shape.width, _FEWEST_SAMPLED)
        return [row.cells for row in self.rows[:count]]

    @property
    def size(self) -> int:
        return len(self.rows) * len(self.shape.numeric)


class Finder(NamedTuple):
    reading: Reading
    wanted: Wanted
    is_spaced: bool = False

    def best(self, rows: Sequence[Row]) -> Layout | None:
        """The table with the wanted names; else the first after --skip; else the largest."""
        layouts = self.layouts(rows)
        if not layouts:
            return None
        tables = [each for each in layouts if each.is_named]
        tables = tables or [each for each in layouts if each.is_table]
        largest = max(layouts, key=lambda each: (len(each.shape.numeric) > 1, each.size))
        if tables and self.reading.skip is not None:
            return tables[0]
        best = max(tables, key=lambda each: each.size, default=largest)
        is_outweighed = len(best.rows) == 1 or largest.height > _LONGEST_LIST
        if not best.is_named and is_outweighed and largest.size > best.size:
            best = largest
        # Where a header is repeated, the table begins under the first.
        return next(each for each in layouts if each is best or _same_names(each, best))

    def layouts(self, rows: Sequence[Row]) -> list[Layout]:
        """Every run, grown over rows with flaws and given its header, from the top down."""
        layouts: list[Layout] = []
        taken: set[int] = set()
        for run in _runs(rows):
            if len(layouts) < _MOST_TABLES and rows[run[0]].line not in taken:
                layouts.append(layout := self._grown(rows, run, taken))
                taken.update(range(layout.start, layout.rows[-1].line + 1))
        return sorted(layouts, key=lambda layout: layout.start)

    def refuse_rivals(self, layout: Layout, rows: Sequence[Row]) -> None:
        """Lines of numbers above the table are set aside only where it is clearly another one."""
        if layout.header and layout.header.question and not self.reading.columns:
            line = layout.header.row.line
            raise InputError(
                f"Line {line} {layout.header.question}. If it is data, name the columns with "
                f"--columns. If not, give --skip {line}."
            )
        above = [row for row in rows if row.line < layout.start]
        for other in self.layouts(above):
            if self.are_rivals(layout, other):
                raise two_tables(other.start, layout.start)
        heading = layout.header.row.text if layout.header else None
        first_part = [*dropwhile(lambda row: row.text != heading, above)]
        if any([*map(kind, row.cells)].count(Kind.VALUE) > 1 for row in first_part[1:]):
            raise two_tables(first_part[0].line, layout.start)
        stray = next(filter(is_numbers, above), None)
        if stray and not layout.header and not self._is_explained(stray, above):
            raise InputError(
                f"Line {stray.line} has numbers, but is not like the rows from line "
                f"{layout.start} on. To leave it out, give --skip {layout.start - 1}."
            )

    def are_rivals(self, layout: Layout, other: Layout) -> bool:
        """Whether either could be the table that is meant."""
        plain = [] if layout.header else names_by_position(layout.shape, self.wanted)
        by_position = other.is_headed and other.size < layout.size and self.wanted.are_in(plain)
        if not other.is_table or ((layout.is_named or by_position) and not other.is_named):
            return False
        is_alike = other.shape.width == layout.shape.width and not layout.is_headed
        return len(other.rows) > 1 or other.is_named or is_alike

    def _is_explained(self, row: Row, above: Sequence[Row]) -> bool:
        """By names of its own, as the one row of a table of settings is."""
        return any(other.header and other.holds(row) for other in self.layouts(above))

    def _grown(self, rows: Sequence[Row], run: list[int], taken: set[int]) -> Layout:
        body = [rows[index] for index in run]
        shape = Shape.of(body, len(body[0].cells))
        first, last = self._extent(rows, run, shape, taken)
        if last - first + 1 > len(run):
            body = [row for row in rows[first : last + 1] if shape.role(row) is not Role.REMARK]
            shape = Shape.of(body or [rows[first]], shape.width)
            first, last = self._extent(rows, run, shape, taken)
            body = [row for row in rows[first : last + 1] if shape.role(row) is not Role.REMARK]
            body = body or [rows[first]]
        free = takewhile(lambda row: row.line not in taken, reversed(rows[:first]))
        header = HeaderSearch(shape, body, self.wanted, self.is_spaced).find([*free][::-1])
        if header and self._yields_to_position(header, shape):
            header = None
        if header and header.row is body[0]:
            if len(body) > 1 and not (header.question and self.reading.columns):
                body = body[1:]
            else:
                header = None
        body = [*_flawed_first_rows(rows[:first], body, shape, header), *body]
        return Layout(shape, header, body, bool(header and self.wanted.are_in(header.names)))

    def _extent(
        self, rows: Sequence[Row], run: list[int], shape: Shape, taken: set[int]
    ) -> tuple[int, int]:
        """The outermost clean rows that a run reaches without passing a foreign one."""

        def is_open(index: int) -> bool:
            row = rows[index]
            is_foreign = shape.role(row) is Role.FOREIGN or self.wanted.head(row, shape)
            return row.line not in taken and not is_foreign

        upward = takewhile(is_open, range(run[0] - 1, -1, -1))
        downward = takewhile(is_open, range(run[-1] + 1, len(rows)))
        return (
            min((index for index in upward if shape.is_whole(rows[index])), default=run[0]),
            max((index for index in downward if shape.is_whole(rows[index])), default=run[-1]),
        )

    def _yields_to_position(self, header: Header, shape: Shape) -> bool:
        """A line that only happens to fit does not take x and y from a model that uses them."""
        plain = names_by_position(shape, self.wanted)
        clashes = any(
            name in plain and plain.index(name) != index
            for index, name in enumerate(map(folded, header.names))
        )
        count = self.wanted.count(plain)
        is_better = count > self.wanted.count(header.names) and self.wanted.are_in(plain)
        return (
            is_better
            and not clashes
            and (not header.is_sure or (header.may_be_title and count > 1))
        )


def names_by_position(shape: Shape, wanted: Wanted) -> list[str]:
    """x and y, or x1, x2, ... and y. An only input among labels is x too, if that is asked for."""
    width, numeric = shape
    names = [f"x{index + 1}" for index in range(width)]
    if len(numeric) > 1:
        names[numeric[-1]] = "y"
    if width <= len("xy") or (len(numeric) <= len("xy") and wanted.count(["x"])):
        names[numeric[0]] = "x"
    return names


def two_tables(first: int, second: int) -> InputError:
    return InputError(
        f"There are two tables, from line {first} and from line {second}. "
        f"Choose one with --skip {first - 1} or --skip {second - 1}."
    )


def _same_names(one: Layout, other: Layout) -> bool:
    return bool(one.header and other.header and one.header.names == other.header.names)


def _runs(rows: Sequence[Row]) -> list[list[int]]:
    """The indexes of neighbours that have values, and text in the same places. Largest first."""
    kinds = {i: [*map(kind, row.cells)] for i, row in enumerate(rows) if not is_remark(row)}

    def pattern(index: int) -> list[bool] | None:
        has_values = Kind.VALUE in kinds[index]
        return [each is Kind.TEXT for each in kinds[index]] if has_values else None

    def size(run: list[int]) -> tuple[bool, int]:
        counts = [kinds[index].count(Kind.VALUE) for index in run]
        return max(counts) > 1, sum(counts)

    runs = [list(run) for found, run in groupby(kinds, pattern) if found]
    return sorted(runs, key=size, reverse=True)


def _flawed_first_rows(
    before: Sequence[Row], body: Sequence[Row], shape: Shape, header: Header | None
) -> list[Row]:
    """Rows with a bad cell or a gap at the top of the table are data like any other."""

    def is_data(row: Row) -> bool:
        role = shape.role(row)
        if not header:
            return role is Role.DAMAGED and filled_width(row) == len(shape.numeric)
        is_dashes = "-" in row.text and not row.text.strip("-|,;\t ")
        is_marker = role is Role.EMPTY and (len(row.cells) < shape.width or is_dashes)
        return row.line > header.row.line and role is not Role.FOREIGN and not is_marker

    candidates = (row for row in reversed(before) if shape.role(row) is not Role.REMARK)
    flawed = list(takewhile(is_data, candidates))
    is_apart = bool(flawed) and body[0].line - before[-1].line > line_spacing(body)
    if is_apart or shape.are_settings(flawed):
        flawed = list(takewhile(lambda row: shape.role(row) is not Role.LABELLED, flawed))
    return flawed[::-1]
