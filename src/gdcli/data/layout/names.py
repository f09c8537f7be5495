"""The ways to take one line as the names of a table's columns."""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import NamedTuple
from unicodedata import normalize

from gdcli.data.cells.kinds import Kind, kind
from gdcli.data.layout.rows import COMMENT, Row
from gdcli.data.layout.shape import Role, Shape, filled_width
from gdcli.data.table import folded

_WIDTH_SAMPLE = 100  # rows
_UNIT = re.compile(
    r"|-+|%|[\[(].*[\])]|.*[/°^²³·].*|a\.?u\.?|counts?|days?|years?|deg.{0,8}|sec|min|rpm|pp[mb]"
    r"|(?i:(?:volt|amp|ampere|watt|second|minute|hour|met(?:er|re)|gram|newton)s?|units?)"
    r"|kelvin|celsius|percent|\d+[a-z]|hr|yr"
    r"|[GMkcdhmuµμnp]?(?:[smglLhAVWJNKCFMΩ]|Hz|Pa|mol|eV|Wh|bar|rad|[Oo]hm|dB)"
)
_FORMULA = re.compile(r" = .* [-+*/] ")  # which has the model's names, but heads nothing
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

    def reaches(self, shape: Shape) -> bool:
        """Whether its names go as far as the numbers do."""
        return any(self.names[shape.numeric[-1] :])


class Wanted:
    """The names that the caller looks for, which tell a header from a title."""

    def __init__(self, names: Collection[str]) -> None:
        self._names = set(map(folded, names))

    def count(self, names: Iterable[str]) -> int:
        return len(self._names.intersection(map(folded, names))) if self._names else 0

    def are_in(self, names: Collection[str]) -> bool:
        """One match of several may be chance, such as a parameter s and the unit s."""
        return 0 < self.count(names) >= min(len(self._names), len(names), 2)

    def head(self, row: Row, shape: Shape) -> bool:
        """Whether they make a header of what looks like a row with bad cells, as `t,v,450`."""
        return shape.role(row) in (Role.DAMAGED, Role.LABELLED) and self.count(row.cells) > 1

    def __bool__(self) -> bool:
        return bool(self._names)


class Naming(NamedTuple):
    shape: Shape
    rows: Sequence[Row]  # of the table, from its first whole one
    is_spaced: bool  # cells are parted by spaces, so that any sentence has cells

    def readings(self, row: Row) -> Iterator[Header]:
        """Each way to take a line as names for these columns."""
        if _FORMULA.search(row.text):
            return
        is_comment = bool(COMMENT.match(row.text))
        bare = COMMENT.sub("", row.text, count=1) if is_comment else row.text
        label = _LABEL.match(bare) or _LABEL.match(row.text)
        is_labelled = row.cells[0].rstrip().endswith(":") or (
            self.is_spaced and _TAG.match(row.text)
        )
        if not is_comment and not is_labelled and self._covers(row):
            yield header_of(row, self._aligned(row), "header", is_sure=True)
        texts = {bare: "comment" if is_comment else "header"}
        if label:
            texts = {label.string[label.end() :]: "labelled line"} | texts
        widths = (self.shape.width, max(map(filled_width, self.rows[:_WIDTH_SAMPLE])))
        for text, origin in texts.items():
            for names in _cuts(text):
                if len(names) in widths and all(map(str.strip, names)):
                    yield header_of(row, names, origin, is_sure=False)
        if is_comment and len(row.cells) == self.shape.width:  # the mark may be a name: #,x,y
            yield header_of(row, row.cells, "comment", is_sure=False)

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
        first = self.rows[0]
        indent = len(row.text) - len(row.text.lstrip(" "))
        is_uncovered = indent >= first.text.find(first.cells[0]) + len(first.cells[0]) > 0
        is_quoted = (
            first.text.startswith('"') and first.cells[0].isdecimal() and first.text[-1] != '"'
        )
        has_names = 0 not in numeric or is_uncovered or is_quoted
        return ["", *row.cells] if has_names and width - 1 in numeric else row.cells


def are_units(cells: Iterable[str]) -> bool:
    filled = [cell.strip() for cell in cells if cell.strip()]
    return 2 * sum(bool(_UNIT.fullmatch(cell)) for cell in filled) > len(filled)


def header_of(row: Row, cells: Sequence[str], origin: str, is_sure: bool) -> Header:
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
