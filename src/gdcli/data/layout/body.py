"""The rows of a table, to its end. Each line is used, accounted for, or refused."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property
from itertools import chain, islice

from gdcli.data.account import SetAside, set_aside
from gdcli.data.cells.kinds import Kind, kind
from gdcli.data.layout.finder import WINDOW, Finder, Layout, two_tables
from gdcli.data.layout.rows import COMMENT, Row, line_spacing
from gdcli.data.layout.shape import Role, filled_width, is_label, is_numbers, is_rule
from gdcli.data.totals import REMEDY, is_summary, is_total
from gdcli.problem.errors import InputError, quoted

type _Edge = Callable[[re.Match[str]], int]


class Body:
    """One pass over the rows from the table's first. Afterwards it holds the account of them."""

    def __init__(
        self, finder: Finder, layout: Layout, names: Sequence[str], above: Sequence[Row]
    ) -> None:
        self._finder, self._layout, self._shape, self._names = finder, layout, layout.shape, names
        self._heading = [row.cells for row in above if row.line >= layout.start]
        # A page break may repeat the header, and the title with it.
        repeatable = (r for r in above if r.line >= layout.start or not layout.shape.is_whole(r))
        self._repeatable = {tuple(row.text.split()) for row in repeatable}
        self._width = len(names) if layout.header or finder.reading.columns else layout.shape.width
        self.last = layout.rows[0]
        self.set_aside: list[SetAside] = []
        self.remarks: list[str] = []  # the text of what was set aside

    def rows(self, rows: Iterable[Row]) -> Iterator[Row]:
        """Each with a cell for every name."""
        data = self._data(iter(rows))
        return data if self._finder.reading.keep_totals else self._without_totals(data)

    def _data(self, rows: Iterator[Row]) -> Iterator[Row]:
        width, key = self._width, self._shape.numeric[0]
        is_plain = width == self._shape.width
        doubtful: list[Row] = []  # data if more data follows
        for row in rows:
            cells = row.cells
            is_ordinary = is_plain and len(cells) == width and kind(cells[key]) is Kind.VALUE
            if key:  # so it begins with a label, which may be a comment
                is_ordinary = is_ordinary and cells[0][:1].isalnum()
            follows = row.line == self.last.line + 1
            if is_ordinary and follows and not doubtful and cells not in self._heading:
                self.last = row
                yield row
                continue
            role = self._shape.role(row)
            if role is Role.REMARK or tuple(row.text.split()) in self._repeatable:
                self._set_aside(row, _reason(row))
            elif role is Role.FOREIGN or self._is_setting_below(row):
                doubtful.append(row)
                break
            elif self._is_surely_data(row, role) and (role is Role.CLEAN or not doubtful):
                yield from map(self._fitted, [*doubtful, row])
                doubtful = []
            else:
                doubtful.append(row)
        kept = self._last_rows(doubtful)
        yield from map(self._fitted, kept)
        self._close(chain(doubtful[len(kept) :], rows))

    def _is_setting_below(self, row: Row) -> bool:
        """As `Range:,1,5` is after a blank line, although it may have the shape of a row."""
        is_labelled, are_all = (is_label(each.cells[0]) for each in (row, self._layout.rows[0]))
        return is_labelled and not are_all and self._is_apart(row, self.last)

    def _is_surely_data(self, row: Row, role: Role) -> bool:
        if role is Role.CLEAN:
            return len(row.cells) > self._shape.numeric[-1] or is_numbers(row)
        return role is Role.DAMAGED and len(row.cells) == self._width and not self._is_prose(row)

    def _is_prose(self, row: Row) -> bool:
        """As a numbered footnote is, where a bad cell would be one word."""
        cells = (
            row.cells[index].strip() for index in self._shape.numeric if index < len(row.cells)
        )
        return any(" " in cell and kind(cell) is Kind.TEXT for cell in cells)

    def _last_rows(self, doubtful: list[Row]) -> list[Row]:
        """Of the flawed rows at the end, those that touch the table and are no settings."""
        are_settings = self._shape.are_settings(doubtful)
        kept: list[Row] = []
        for row in doubtful:
            role, label = self._shape.role(row), row.cells[0]
            is_setting = re.search(r"[:=](\s|$)", label) or (role is Role.LABELLED and are_settings)
            is_lone = len(row.cells) == 1 < self._width and (
                role is Role.EMPTY or self._finder.is_spaced
            )
            if role is Role.FOREIGN or is_lone or (is_setting and not is_summary(label)):
                break
            if self._is_apart(row, kept[-1] if kept else self.last):
                break
            kept.append(row)
        return kept

    def _is_apart(self, row: Row, previous: Row) -> bool:
        """By more blank lines than the rows of the table have between them."""
        end = previous.line + "".join(previous.cells).count("\n")
        return row.line - end > line_spacing(self._layout.rows)

    def _close(self, rest: Iterator[Row]) -> None:
        below = list(islice(rest, WINDOW))
        is_table = bool(below) and self._is_another_table(below)
        for row in chain(below, rest):
            if row.line > below[-1].line and not is_table and is_numbers(row):
                raise self._interrupted(below[0], row)
            self._set_aside(row, "another table" if is_table else "below the table")
        self.set_aside.sort(key=lambda span: span["lines"])

    def _is_another_table(self, below: list[Row]) -> bool:
        """Whether a table follows that is clearly not this one. Refuses if that is unclear."""
        finder, layout = self._finder, self._layout
        resumed = next((row for row in below if self._could_resume(row)), None)
        others = [other for other in finder.layouts(below) if other.is_table]
        if resumed:
            other = next((other for other in others if other.holds(resumed)), None)
            if other is None or not self._is_separate(other, below[0]):
                raise self._interrupted(below[0], resumed)
        for other in others:
            if finder.reading.skip is None and finder.are_rivals(layout, other):
                raise two_tables(layout.start, other.start)
        return bool(others)

    def _could_resume(self, row: Row) -> bool:
        is_alike = filled_width(row) <= self._width <= len(row.cells)
        values = [*map(kind, row.cells)].count(Kind.VALUE)
        is_full = values >= min(len(self._shape.numeric), 2)
        return is_numbers(row) or (is_alike and is_full and self._shape.is_whole(row))

    def _is_separate(self, other: Layout, first_below: Row) -> bool:
        """A line of words in the middle of a table does not make two of it."""
        has_gap = self._is_apart(first_below, self.last)
        if other.shape.width != self._shape.width:
            return other.start > first_below.line or other.is_headed
        if other.is_headed:
            return (
                has_gap or other.start > first_below.line or self._finder.reading.skip is not None
            )
        return has_gap and self._finder.reading.skip is not None

    def _interrupted(self, row: Row, resumed: Row) -> InputError:
        if row is resumed:
            return InputError(f"At line {row.line} the rows change shape: {quoted(row.text)}.")
        return InputError(
            f"At line {row.line}, {quoted(row.text.strip())} interrupts the table, and numbers "
            f"follow at line {resumed.line}. Put # before it to read on, or give "
            f"--skip {resumed.line - 1} for the second part."
        )

    def _set_aside(self, row: Row, reason: str) -> None:
        set_aside(self.set_aside, row.line, reason, self.last.line)
        if len(self.remarks) < WINDOW:
            self.remarks.append(row.text)

    def _fitted(self, row: Row) -> Row:
        """With as many cells as there are names."""
        cells, width = row.cells, self._width
        if len(cells) > width and not self._is_beside(cells):
            raise self._wrong_width(row)
        if len(cells) <= self._shape.numeric[-1] and self._finder.is_spaced:
            cells = self._aligned(row)
        self.last = row
        return row._replace(cells=cells[:width] + [""] * (width - len(cells)))

    def _is_beside(self, cells: list[str]) -> bool:
        """Whether the cells past the last column are a remark, not values that were pushed out."""
        last, (first, *_) = cells[self._width - 1], cells[self._width :]
        if not any(map(str.strip, cells[self._width :])):
            return True
        is_pushed = kind(last) is Kind.VALUE and self._width - 1 not in self._shape.numeric
        return kind(first) is not Kind.VALUE and not is_pushed

    def _aligned(self, row: Row) -> list[str]:
        """Between spaces an empty cell leaves no trace, except in columns that line up."""
        for edge, places in self._edges:
            words = {edge(word): word[0] for word in re.finditer(r"\S+", row.text)}
            if words.keys() <= set(places):
                return [words.get(place, "") for place in places]
        raise self._wrong_width(row)

    @cached_property
    def _edges(self) -> list[tuple[_Edge, tuple[int, ...]]]:
        """The ends, or the starts, of the cells, if every whole row has them in the same places."""
        whole = [row.text for row in self._layout.rows if len(row.cells) == self._shape.width]
        edges: list[tuple[_Edge, tuple[int, ...]]] = []
        for edge in (re.Match.end, re.Match.start):
            places = {tuple(map(edge, re.finditer(r"\S+", text))) for text in whole}
            if len(places) == 1 and "  " in whole[0]:
                edges.append((edge, places.pop()))
        return edges

    def _wrong_width(self, row: Row) -> InputError:
        are_extra = len(row.cells) > self._width and is_numbers(row)
        return InputError(
            f"At line {row.line} there are {len(row.cells)} cells instead of {self._width}: "
            f"{quoted(row.text.strip())}. If the table is misread, give --sep, --skip or --columns."
            + (" For replicates with no names, give --stack." if are_extra else "")
        )

    def _without_totals(self, rows: Iterator[Row]) -> Iterator[Row]:
        """A label such as Mean marks a totals row only if it stands last, and only there."""
        labels = [index for index in range(self._width) if index not in self._shape.numeric]
        watched, summaries = sorted({0, *labels}), Counter[str]()
        for row in rows:
            for index in watched:
                if not (cell := row.cells[index])[-1:].isdigit() and is_summary(cell):
                    summaries[cell] += 1
                    if is_total(cell) or index not in labels:
                        raise self._totals(row, index)
            yield row
        for index in watched if summaries else ():
            if summaries[row.cells[index]] == 1 and len(row.cells[index]) > 1:
                raise self._totals(row, index)

    def _totals(self, row: Row, index: int) -> InputError:
        return InputError(
            f"At line {row.line}, column {quoted(self._names[index])}: "
            f"{quoted(row.cells[index])} marks a totals row. {REMEDY}"
        )


def _reason(row: Row) -> str:
    if is_rule(row):
        return "rule"
    return "comment" if COMMENT.match(row.cells[0]) else "repeated header"
