"""The names of a table's columns: from the nearest line above it that fits."""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import dropwhile, takewhile
from typing import NamedTuple
from unicodedata import normalize

from gdcli.data.cells import DATE, PLAIN_NUMBER, WITH_UNIT, Kind, kind
from gdcli.data.rows import COMMENT, Row, line_spacing
from gdcli.data.shape import Role, Shape, filled_width, is_rule
from gdcli.data.table import folded

_REACH = 100  # lines above the table in which to look for the model's names
_MOST_BETWEEN = 3  # markers, such as BEGIN DATA, between a header and its table
_YEARS = range(1801, 2200)
_UNIT = re.compile(
    r"|-+|%|[\[(].*[\])]|.*[/°^²³·].*|a\.?u\.?|counts?|days?|years?|deg.{0,8}|sec|min|rpm|pp[mb]"
    r"|(?i:(?:volt|amp|ampere|watt|second|minute|hour|met(?:er|re)|gram|newton)s?|units?)"
    r"|kelvin|celsius|percent|\d+[a-z]|hr|yr"
    r"|[GMkcdhmuµμnp]?(?:[smglLhAVWJNKCFMΩ]|Hz|Pa|mol|eV|Wh|bar|rad|[Oo]hm|dB)"
)
_MARKER = re.compile(r"([^\w\s\"',;#%])\1\1|^\W*(?:begin\b|start of|data (?:start|begin))", re.I)
_TAG = re.compile(r"\s*[#~*;@$][A-Z]?\s")  # as #L and ~A
_LABEL = re.compile(rf"(?:{_TAG.pattern}|\s*[^:=,;\t]{{1,30}}[:=])[\s,;]*")
_WORD = re.compile(r'"[^"]*"|[^\s(\[]+(?:\s*(?:\([^)]*\)|\[[^\]]*\]))?\S*|\S+')  # with its (unit)


class Header(NamedTuple):
    row: Row
    names: list[str]
    origin: str  # "header", "comment" or "labelled line"
    is_sure: bool  # else it may be a title or a remark that only happens to fit
    may_be_title: bool = False  # by its place, although it fits
    question: str | None = None  # why the line could as well be data


class Wanted:
    """The names that the caller looks for, which tell a header from a title."""

    def __init__(self, names: Collection[str]) -> None:
        self._names = set(map(folded, names))

    def count(self, names: Iterable[str]) -> int:
        return len(self._names.intersection(map(folded, names))) if self._names else 0

    def are_in(self, names: Iterable[str]) -> bool:
        """One match may be chance, such as a parameter s and the unit s."""
        return bool(self._names) and self.count(names) >= min(len(self._names), 2)

    def __bool__(self) -> bool:
        return bool(self._names)


class HeaderSearch(NamedTuple):
    shape: Shape
    rows: Sequence[Row]  # of the table, from its first whole one
    wanted: Wanted
    is_spaced: bool  # cells are parted by spaces, so that any sentence has cells

    def find(self, before: Sequence[Row]) -> Header | None:
        nearest_first = reversed(before[-_REACH:])
        above = list(takewhile(lambda row: not self.shape.is_whole(row), nearest_first))
        above = [row for row in above if not is_rule(row) and row.text.strip("#%/! \t")]
        header = self._by_name(above) or self._by_place(above)
        if header and (header.is_sure or header.origin != "header"):
            return header
        return self._numbered(self.rows[0]) or header

    def _by_name(self, above: list[Row]) -> Header | None:
        def merit(header: Header) -> tuple[bool, bool, int]:
            return header.is_sure, not are_units(header.names), self.wanted.count(header.names)

        if not self.wanted:
            return None
        readings = (header for row in above for header in self._readings(row))
        best = max((h for h in readings if self.wanted.are_in(h.names)), key=merit, default=None)
        first = _header(self.rows[0], self.rows[0].cells, "header", is_sure=True)
        return best or (first if self.wanted.are_in(first.names) else None)

    def _by_place(self, above: list[Row]) -> Header | None:
        """Rows with bad cells may stand between a header and the first whole row."""
        flawed = list(takewhile(self._may_be_data, above))
        labelled = [row for row in flawed if self.shape.role(row) is Role.LABELLED]
        if self.shape.are_settings(flawed):
            return None
        header = self._nearest(above[len(flawed) :])
        if header and header.is_sure:
            return header._replace(is_sure=not labelled)
        return (self._labelled(labelled[0]) if labelled else None) or header

    def _may_be_data(self, row: Row) -> bool:
        return self.shape.role(row) not in (Role.FOREIGN, Role.REMARK)

    def _nearest(self, above: list[Row]) -> Header | None:
        """The best of the lines that fit and stand together, such as names over units."""

        def merit(header: Header) -> tuple[bool, ...]:
            names = [name for name in header.names if name]
            has_values = Kind.VALUE in map(kind, names)
            is_complete = len(names) >= len(self.shape.numeric)
            is_distinct = len(set(names)) == len(names)
            return not are_units(names), is_complete, not has_values, is_distinct, header.is_sure

        lines = list(dropwhile(self._is_marker, above))
        passed = above[: len(above) - len(lines)]
        block: list[Header] = []
        for row in lines:
            header = self._likely_reading(row)
            if not header or (block and row.line + 1 < block[-1].row.line):
                break
            if self._has_values(row) and not (block and are_units(block[-1].names)):
                break
            block.append(header)
        best = max(block, key=merit, default=None)
        markers = [row for row in passed if not COMMENT.match(row.text)]
        if not best or len(markers) > _MOST_BETWEEN or (passed and not best.is_sure):
            return None
        rest = lines[lines.index(best.row) + 1 :]
        if markers:
            return best._replace(is_sure=False)
        ends_list = bool(rest) and _are_pairs(rest[0], best.row)
        return best._replace(
            may_be_title=ends_list or (best.row is above[0] and self._is_apart(best.row))
        )

    def _is_marker(self, row: Row) -> bool:
        return not self._may_be_data(row) and not self._likely_reading(row)

    def _has_values(self, row: Row) -> bool:
        cells = [row.cells[index] for index in self.shape.numeric if index < len(row.cells)]
        return not COMMENT.match(row.text) and Kind.VALUE in map(kind, cells)

    def _is_apart(self, row: Row) -> bool:
        return self.rows[0].line - row.line > line_spacing(self.rows)

    def _likely_reading(self, row: Row) -> Header | None:
        """Without the model's names to go by, a title is not cut up until it fits."""
        for header in () if _MARKER.search(row.text) else self._readings(row):
            is_cut_up = header.origin == "header" and not header.is_sure
            is_short = len(header.names) < self.shape.width
            has_values = Kind.VALUE in map(kind, header.names)
            if self.is_spaced and header.is_sure and is_short:
                continue
            if header.is_sure or not (has_values or (is_cut_up and not self.is_spaced)):
                return header
        return None

    def _readings(self, row: Row) -> Iterator[Header]:
        """Each way to take a line as names for these columns."""
        is_comment = bool(COMMENT.match(row.text))
        bare = COMMENT.sub("", row.text, count=1) if is_comment else row.text
        label = _LABEL.match(row.text) or _LABEL.match(bare)
        is_labelled = row.cells[0].rstrip().endswith(":") or (
            self.is_spaced and _TAG.match(row.text)
        )
        if not is_comment and not is_labelled and self._covers(row):
            yield _header(row, self._aligned(row), "header", is_sure=True)
        texts = {bare: "comment" if is_comment else "header"}
        if label:
            texts = {label.string[label.end() :]: "labelled line"} | texts
        widths = (self.shape.width, max(map(filled_width, self.rows[:_REACH])))
        for text, origin in texts.items():
            for names in _cuts(text):
                if len(names) in widths and all(map(str.strip, names)):
                    yield _header(row, names, origin, is_sure=False)
        if is_comment and len(row.cells) == self.shape.width:  # the mark may be a name: #,x,y
            yield _header(row, row.cells, "comment", is_sure=False)

    def _covers(self, row: Row) -> bool:
        """Whether its own cells could be the names. Too few of them is an error for later."""
        cells, (width, numeric) = [cell.strip() for cell in row.cells], self.shape
        if self.is_spaced and len(cells) > max(len(data.cells) for data in self.rows):
            return False
        if len(cells) <= numeric[-1] and Kind.VALUE in map(kind, cells):
            return False
        has_index = len(cells) == width and not cells[0]
        is_filled = sum(map(bool, cells)) > 1 or width == 1 or has_index
        named = [cells[index] for index in numeric if index < len(cells) and cells[index]]
        is_short = len(cells) < width
        return is_filled and (is_short or (bool(named) and kind(named[0]) is not Kind.VALUE))

    def _aligned(self, row: Row) -> list[str]:
        """Extra tabs that line names up with their columns make no columns."""
        filled = [cell for cell in row.cells if cell.strip()]
        is_padded = len(row.cells) > len(filled) == self.shape.width
        return filled if is_padded else self._with_row_names(row)

    def _with_row_names(self, row: Row) -> list[str]:
        """R and pandas give their first column, of labels or row numbers, no heading."""
        width, numeric = self.shape
        if len(row.cells) != width - 1 or any(len(data.cells) != width for data in self.rows):
            return row.cells
        is_marked = self.rows[0].text.startswith('"') or row.text.startswith(" ")
        are_numbers = all(data.cells[0].strip().isdecimal() for data in self.rows)
        starts_flush = not self.rows[0].text.startswith(" ")
        has_names = 0 not in numeric or (are_numbers and is_marked and starts_flush)
        return ["", *row.cells] if has_names and width - 1 in numeric else row.cells

    def _labelled(self, row: Row) -> Header | None:
        """`Time,1,2` has names, `Gain:,10` is a setting, and `ERR,4.9` could be anything."""
        label, *others = (row.cells[i].strip() for i in self.shape.numeric if i < len(row.cells))
        if label.endswith((":", "=")) or len(row.cells) < self.shape.width:
            return None
        header = _header(row, row.cells, "header", is_sure=True)
        if (len(others) > 1 and _rise(others)) or self._is_unlike_data(row):
            return header
        return header._replace(question="has a word among its numbers: it could be names or data")

    def _numbered(self, row: Row) -> Header | None:
        """A first row of whole numbers may be names: 2020, 2021, or pandas' 0, 1, 2."""
        cells = [row.cells[index].strip() for index in self.shape.numeric]
        has_corner = not row.cells[0].strip()
        cells = cells[1:] if not cells[0] else cells
        if len(self.rows) > 1 and self._is_unlike_data(row):
            return _header(row, row.cells, "header", is_sure=True)
        if len(cells) < 2 or not _rise(cells):
            return None
        first = int(cells[0])
        counts_up = int(cells[-1]) - first == len(cells) - 1
        header = _header(row, row.cells, "header", is_sure=True)
        below = (cell.strip() for later in self.rows[1:] for cell in later.cells)
        stands_out = len(self.rows) > 1 and not any(map(str.isdecimal, below))
        is_long, has_labels = len(cells) > 2, 0 not in self.shape.numeric
        if has_corner or (counts_up and (first in _YEARS or (is_long and stands_out))):
            return header
        if counts_up and first == 0 and (is_long or stands_out):
            return header._replace(question="counts up from 0: it could be column numbers or data")
        if stands_out and (is_long or has_labels):
            return header._replace(question="alone has whole numbers: it could be names or data")
        return None

    def _is_unlike_data(self, row: Row) -> bool:
        """Whether it has only words, dates and the like of `450 nm` over plain numbers."""
        below = self.rows[-1].cells
        return all(
            PLAIN_NUMBER.fullmatch(below[index])
            and (kind(cell := row.cells[index].strip()) is Kind.TEXT or _is_dated_or_sized(cell))
            for index in self.shape.numeric
            if index < min(len(below), len(row.cells))
        )


def _is_dated_or_sized(cell: str) -> bool:
    return bool(DATE.fullmatch(cell) or WITH_UNIT.fullmatch(cell))


def _are_pairs(row: Row, below: Row) -> bool:
    """Two lines of a list of labels and values."""
    is_pair = filled_width(row) == filled_width(below) == len(("label", "value"))
    return is_pair and row.line + 1 == below.line


def are_units(cells: Iterable[str]) -> bool:
    filled = [cell.strip() for cell in cells if cell.strip()]
    return 2 * sum(bool(_UNIT.fullmatch(cell)) for cell in filled) > len(filled)


def _header(row: Row, cells: Sequence[str], origin: str, is_sure: bool) -> Header:
    """Names lose their padding, and Markdown's bold."""
    names = (re.sub(r'^(\*\*|[`"\'])(.+)\1$', r"\2", " ".join(cell.split())) for cell in cells)
    return Header(row, [normalize("NFC", name) for name in names], origin, is_sure)


def _cuts(text: str) -> Iterator[list[str]]:
    """A line of names need not use the separator of the rows below it."""
    text = text.strip().strip(",;|")
    for separator in "\t,;|":
        if separator in text:
            yield text.split(separator)
    yield re.split(r"\s{2,}", text)
    yield _WORD.findall(text)
    yield text.split()


def _rise(cells: Sequence[str]) -> bool:
    """Whether they are whole numbers, each above the last."""
    if not all(re.fullmatch(r"[0-9]{1,9}", cell) for cell in cells):
        return False
    numbers = [*map(int, cells)]
    return numbers == sorted(set(numbers))
