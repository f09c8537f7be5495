"""Lines of text to rows of cells."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import islice, pairwise
from typing import NamedTuple
lazy import csv

from gdcli.data.cells.kinds import Kind, kind
from gdcli.data.reading import SPACES

WIDE_SPACES = "  "  # as a separator: two or more, so that a cell may hold single ones
STAMPED_SPACES = ": "  # any run of them, except between a date and its time
FRAMED = "||"  # bars between the cells and at each end, as Markdown and database shells have
SPACINGS = (SPACES, WIDE_SPACES, STAMPED_SPACES)
COMMENT = re.compile(r"\s*(?:#(?!N/A|[A-Z/0]+[!?])|%|//|!|```)+\s*")
_LONGEST_CELL = 100  # lines; a quotation mark that stays open longer is just a mark
_SPACING_SAMPLE = 10  # rows
_WORD_OR_STAMP = re.compile(r"\S*\d[-/.]\d+ \d\d?:\d\d\S*|\S+")
_WIDE_GAP = re.compile(r"\s{2,}|\t")
_TRAILING_COMMENT = re.compile(r"(?<=\S)\s+#(?:\s.*)?$")


class Row(NamedTuple):
    line: int  # where it starts, counting from 1
    cells: list[str]
    text: str  # as it was written


def split(lines: Sequence[str], separator: str, start: int = 0, offset: int = 0) -> Iterator[Row]:
    """The rows of `lines[start:]` that are not blank. `offset` lines come before `lines`."""
    is_simple = separator not in (*SPACINGS, FRAMED)
    width, taken = 0, 0
    for index, text in enumerate(islice(lines, start, None), start):
        if index < taken:
            continue
        if '"' in text:
            cells, count = _quoted_row(lines, index, separator, width)
            taken = index + count
        elif is_simple and ("#" not in text or text.count(separator) + 1 == width):
            cells = text.split(separator)
        else:
            cells = _plain_cells(text, separator)
        if (cells and cells[0].strip()) or any(map(str.strip, cells)) or text.strip() == '""':
            width = len(cells)
            yield Row(offset + index + 1, cells, text)


def as_used(separator: str, lines: Sequence[str]) -> str:
    """Bars frame the whole table or none of it, since `|2|` may be a row with two gaps."""
    if separator != "|":
        return separator
    barred = [line.strip() for line in lines if line.count("|") > 1]
    usual = Counter(line.count("|") for line in barred).most_common(1)
    ends = {line[0] + line[-1] for line in barred if line.count("|") == usual[0][0]}
    return FRAMED if ends == {FRAMED} else separator


def line_spacing(rows: Sequence[Row]) -> int:
    """2 where a blank line follows every row."""
    steps = (below.line - row.line for row, below in pairwise(rows[:_SPACING_SAMPLE]))
    return min(steps, default=1)


def _plain_cells(text: str, separator: str) -> list[str]:
    if "#" in text and _ends_in_comment(text, separator):
        text = _TRAILING_COMMENT.sub("", text)
    if separator == SPACES:
        return text.split()
    if separator == STAMPED_SPACES:
        return _WORD_OR_STAMP.findall(text)
    if separator == WIDE_SPACES:
        return _WIDE_GAP.split(text.strip())
    return _without_frame(text, separator).split(separator[0])


def _ends_in_comment(text: str, separator: str) -> bool:
    """After a value, as in `1,2 # checked`. `Sample # 3` is a label."""
    before = text.partition(" #")[0]
    return kind(before.rpartition(separator)[2]) is Kind.VALUE


def _without_frame(text: str, separator: str) -> str:
    bare = text.strip()
    return bare[1:-1] if separator == FRAMED and bare[:1] == bare[-1:] == "|" else text


def _quoted_row(
    lines: Sequence[str], index: int, separator: str, width: int
) -> tuple[list[str], int]:
    """The cells, and how many lines they take. A quoted cell never swallows rows of the table."""
    text = lines[index]
    if (cells := _quoted_cells(text, separator)) is not None:
        return cells, 1
    plain = _plain_cells(text, separator)
    following = [] if COMMENT.match(text) else lines[index + 1 : index + _LONGEST_CELL]
    for count, line in enumerate(following, 2):
        parts = _plain_cells(line, separator)
        values = [kind(part) for part in parts].count(Kind.VALUE)
        is_row = values > 1 and '"' not in line
        if is_row or (values and len(parts) == len(plain) == width):
            break
        text += "\n" + line
        if '"' in line and (cells := _quoted_cells(text, separator)) is not None:
            return cells, count
    return [re.sub(r'^\s*"(.*)"\s*$', r"\1", cell) for cell in plain], 1


def _quoted_cells(text: str, separator: str) -> list[str] | None:
    if separator in SPACINGS:
        text, separator = " ".join(text.split()), SPACES
    text = re.sub(r'" +(?=[,;\t|]|$)', '"', _without_frame(text, separator))
    try:
        return next(csv.reader([text], delimiter=separator[0], skipinitialspace=True, strict=True))
    except csv.Error:
        return None
