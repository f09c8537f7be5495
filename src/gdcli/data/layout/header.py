"""The names of a table's columns: from the nearest line above it that fits."""

import re
from collections.abc import Iterator, Sequence
from itertools import dropwhile, takewhile
from typing import NamedTuple

from gdcli.data.cells.kinds import Kind, kind
from gdcli.data.layout.names import Header, Naming, Wanted, are_units, header_of
from gdcli.data.layout.rows import COMMENT, Row, line_spacing
from gdcli.data.layout.shape import Role, Shape, filled_width, is_rule
lazy from gdcli.data.layout.numeric_names import labelled_header, numbered_header

_REACH = 100  # lines above the table in which to look for the model's names
_MOST_BETWEEN = 3  # markers, such as BEGIN DATA, between a header and its table
_MARKER = re.compile(r"([^\w\s\"',;#%])\1\1|^\W*(?:begin\b|start of|data (?:start|begin))", re.I)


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
        is_complete = header and header.is_sure and header.reaches(self.shape)
        if header and (is_complete or header.origin != "header"):
            return header
        return numbered_header(self.rows[0], self.shape, self.rows) or header

    def _readings(self, row: Row) -> Iterator[Header]:
        return Naming(self.shape, self.rows, self.is_spaced).readings(row)

    def _by_name(self, above: list[Row]) -> Header | None:
        def merit(header: Header) -> tuple[bool, bool, int]:
            return header.is_sure, not are_units(header.names), self.wanted.count(header.names)

        if not self.wanted:
            return None
        readings = [header for row in above for header in self._readings(row)]
        own = (row for row in above if self.wanted.head(row, self.shape))
        readings += [header_of(row, row.cells, "header", is_sure=True) for row in own]
        best = max((h for h in readings if self.wanted.are_in(h.names)), key=merit, default=None)
        first = header_of(self.rows[0], self.rows[0].cells, "header", is_sure=True)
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
        if labelled:
            return labelled_header(labelled[0], self.shape, self.rows) or header
        return header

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
        best = max(self._block(lines), key=merit, default=None)
        passed = above[: len(above) - len(lines)]
        markers = [row for row in passed if not COMMENT.match(row.text)]
        if not best or len(markers) > _MOST_BETWEEN or (passed and not best.is_sure):
            return None
        rest = lines[lines.index(best.row) + 1 :]
        ends_list = bool(rest) and _are_pairs(rest[0], best.row)
        if markers:
            return None if ends_list else best._replace(is_sure=False)
        is_apart = best.row is above[0] and self._is_apart(best.row)
        return best._replace(may_be_title=ends_list or is_apart)

    def _block(self, lines: list[Row]) -> list[Header]:
        """Up to a gap or a line that does not fit. A line with values fits only over units."""
        block: list[Header] = []
        for row in lines:
            header = self._likely_reading(row)
            if not header or (block and row.line + 1 < block[-1].row.line):
                break
            if self._has_values(row) and not (block and are_units(block[-1].names)):
                break
            block.append(header)
        return block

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


def _are_pairs(row: Row, below: Row) -> bool:
    """Two lines of a list of labels and values."""
    is_pair = filled_width(row) == filled_width(below) == len(("label", "value"))
    return is_pair and row.line + 1 == below.line
