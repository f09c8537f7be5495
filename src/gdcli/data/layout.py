"""Where the table is in a text file: its separator, its header and its first row of data."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from contextlib import suppress
from itertools import islice, takewhile
from typing import NamedTuple

from gdcli.data.rows import COMMENT, SPACES, Row, kind, split
from gdcli.data.table import folded
from gdcli.problem.errors import InputError

_SEPARATORS = ("\t", ";", "|", ",", SPACES)  # the first wins a tie
_GLANCE = 200  # lines, which are enough unless much comes before the table
_SAMPLE = 40  # rows with values that are enough to judge by
_UNIT = re.compile(
    r"|-+|%|[\[(].*[\])]|.*[/°^²³·].*|a\.?u\.?|counts?|days?|years?|deg\w*|sec|min|rpm|pp[mb]"
    r"|(?:volt|amp|watt|second|minute|hour|met(?:er|re)|gram|newton)s?|kelvin|celsius|percent"
    r"|[GMkcdmuµμnp]?(?:[smglLhAVWJNKCFMΩ]|Hz|Pa|mol|eV|Wh|bar|rad|[Oo]hm|dB)"
)


class Layout(NamedTuple):
    separator: str
    header: list[str] | None
    comment_header: list[str] | None  # a comment above the data that could name the columns
    width: int
    numeric: list[int]
    first_line: int
    sample: list[list[str]]
    skipped: list[Row]  # between the header and the data: units
    is_unclear: bool  # the first row may as well be the header


def find_layout(lines: list[str], wanted: Collection[str]) -> Layout:
    """The reading under which the header fits the rows and most digits are in values."""
    separators: Sequence[str] = _SEPARATORS
    if stated := re.match(r'"?sep=([,;|\t])"?\s', "".join(lines[:1])):
        separators, lines = [stated[1]], ["\n", *lines[1:]]
    for top in (lines[:_GLANCE], lines):
        text, layouts = "".join(top), []
        for separator in (s for s in separators if s in text or s in (",", separators[-1])):
            with suppress(InputError):
                if (reading := _Reading(top, separator)).numeric:
                    layouts.append(reading.layout(wanted))
        best = max(layouts, key=_merit, default=None)
        if best and (
            top is lines or (best.first_line < _GLANCE / 10 and len(best.sample) == _SAMPLE)
        ):
            if best.is_unclear:
                raise InputError(
                    f"Line {best.first_line} counts up from 0: it could be column numbers or data. "
                    "Replace it with names, or, if it is data, put names above it."
                )
            return best
    raise InputError("The file has no rows of numbers.")


def _merit(layout: Layout) -> tuple[int, ...]:
    values = "".join(cells[index] for cells in layout.sample[:8] for index in layout.numeric)
    return len(layout.header or ()) == layout.width, layout.width > 1, sum(map(str.isdigit, values))


class _Reading:
    """The top of a file, as one separator would have it."""

    def __init__(self, lines: list[str], separator: str) -> None:
        self.lines, self.separator = lines, separator
        self.rows = list(split(lines, separator))
        self.body = [row for row in self.rows if not row.is_comment]
        if not any("value" in map(kind, row.cells) for row in self.body[:3] + self.body[-3:]):
            self.body = [row for row in self.rows if not row.is_comment or row.is_numbered]
        with_values = (row.cells for row in self.body[::-1] if "value" in map(kind, row.cells))
        sample = list(islice(with_values, _SAMPLE))
        widths = Counter(map(len, sample))
        self.width = max(widths, key=lambda width: widths[width], default=0)
        self.sample = [cells for cells in sample if len(cells) == self.width]
        kinds = [Counter(map(kind, column)) for column in zip(*self.sample, strict=True)]
        self.numeric = [i for i, seen in enumerate(kinds) if seen["value"] > seen["text"]]
        self.numeric = self.numeric or [i for i, seen in enumerate(kinds) if seen["value"]][-1:]

    def layout(self, wanted: Collection[str]) -> Layout:
        # Settings above the header may look like data, but a row with the wanted names cannot be.
        names = set(map(folded, wanted))
        known = [len(names.intersection(map(folded, row.cells))) for row in self.body[:-1]]
        top = known.index(max(known)) if max(known, default=0) > 1 else 0
        clean = (i for i, row in enumerate(self.body) if i >= top and self._kinds(row) == {"value"})
        above = self.body[: next(clean, len(self.body) - 1)]
        is_header = not above and self._are_headings(self.body[0], names)
        if is_header:
            above = self.body[:1]
        labels = [row for row in above if self._kinds(row) - {"absent"} == {"text"}]
        header = self._header(above, labels, names)
        # Past the last row of labels, a row with a bad cell is data, and will be refused as such.
        last_label = labels[-1].line if labels else 0
        if header:
            between = (row for row in above if header.line < row.line <= last_label)
            skipped = list(takewhile(lambda row: "value" not in self._kinds(row), between))
            first_line = [header, *skipped][-1].next_line
        else:
            fitting = (r for r in self.body if r.line > last_label and len(r.cells) == self.width)
            skipped, first_line = [], next(fitting, self.body[-1]).line
        headings = [" ".join(cell.split()) for cell in header.cells] if header else None
        return Layout(
            self.separator,
            headings,
            self._comment_header(first_line),
            self.width,
            self.numeric,
            first_line,
            self.sample,
            skipped,
            is_unclear=is_header is None,
        )

    def _kinds(self, row: Row) -> set[str]:
        """What a row has where the numbers should be, leaving empty cells aside."""
        kinds = {kind(row.cells[i]) if i < len(row.cells) else "absent" for i in self.numeric}
        return kinds - {"missing"}

    def _header(self, above: list[Row], labels: list[Row], names: set[str]) -> Row | None:
        """Among the last rows of labels: the one with the wanted names, or else not the units."""
        if not above:
            return None
        candidates, width = labels[-3:] or above[-1:], self.width
        if above[-1] not in candidates and len(candidates[-1].cells) < width:
            candidates.append(above[-1])  # names such as 2020 under a title

        def merit(row: Row) -> tuple[int, ...]:
            filled = sum(bool(cell.strip()) for cell in row.cells)
            known = len(names.intersection(map(folded, row.cells)))
            complete = filled >= width - 1 and not _is_units(row)
            return filled > 1 or width == 1, known, complete, row.line

        best = max(candidates, key=merit)
        if len(best.cells) == width - 1 and merit(best)[0] and self._has_row_names():
            return Row(best.line, ["", *best.cells])
        if self.separator == SPACES and len(best.cells) != width:  # names with spaces in them
            wide = re.split(r"\s{2,}|\t", self.lines[best.line - 1].strip())
            return Row(best.line, wide) if len(wide) == width else None
        has_index = width == 2 and not best.cells[0].strip()
        return best if merit(best)[0] or has_index else None

    def _has_row_names(self) -> bool:
        """A first column of labels or row numbers, which R and pandas write with no heading."""
        first = [cells[0].strip() for cells in self.sample]
        # Between commas, a cell too many is more likely a decimal comma.
        are_numbers = self.separator != "," and all(map(str.isdecimal, first))
        is_filled = any(cells[-1].strip() for cells in self.sample)
        return is_filled and (
            0 not in self.numeric or (are_numbers and len({*first}) == len(first))
        )

    def _are_headings(self, row: Row, names: set[str]) -> bool | None:
        """Whether a row of numbers is 2020, 2021 or pandas' 0, 1, 2. None if that is unclear."""
        cells = [row.cells[index].strip() for index in self.numeric]
        has_index = not cells[0]
        cells = cells[has_index:]
        first = int(cells[0][:9]) if len(cells) > 1 and cells[0].isdecimal() else -1
        if cells != [str(first + step) for step in range(len(cells))]:
            return False
        if first != 0:
            return 1800 < first < 2200
        if has_index or names.intersection(cells):
            return True
        if self._comment_header(row.line):
            return False
        below = (cell.strip() for later in self.body[1:] for cell in later.cells)
        is_long, stands_out = len(cells) > 2, not any(map(str.isdecimal, below))
        return is_long if is_long == stands_out else None

    def _comment_header(self, line: int) -> list[str] | None:
        """The last comment above the line, if it could name the columns."""
        comments = [row.cells for row in self.rows if row.line < line and row.is_comment]
        if not comments:
            return None
        cells = comments[-1]
        names = [COMMENT.sub("", cells[0], count=1).strip(), *map(str.strip, cells[1:])]
        names = names[1:] if self.separator == SPACES and not names[0] else names
        return names if len(names) == self.width and "text" in map(kind, names) else None


def _is_units(row: Row) -> bool:
    return all(_UNIT.fullmatch(cell.strip()) for cell in row.cells)
