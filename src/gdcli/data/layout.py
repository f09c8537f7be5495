"""Where the table is in a text file: its separator, its header and its first row of data."""

import csv
import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from functools import lru_cache
from itertools import islice
from typing import NamedTuple

from gdcli.core.errors import InputError
from gdcli.data.cells import is_missing, is_value, tidy

SPACES = " "
_SEPARATORS = ("\t", ";", "|", ",", SPACES)  # the first wins a tie
_SAMPLE = 40  # rows with values that are enough to judge by
_COMMENT = re.compile(r"\s*(?:#(?!N/A|[A-Z/0]+[!?])|%|//)+\s*")
_UNIT = re.compile(
    r"|-+|%|[\[(].*[\])]|.*[/°^²³·].*|a\.?u\.?|counts?|days?|years?|deg\w*|sec|min|rpm|pp[mb]"
    r"|[GMkcdmuµμnp]?(?:[smglLhAVWJNKCFMΩ]|Hz|Pa|mol|eV|Wh|bar|rad|[Oo]hm|dB)"
)


class Row(NamedTuple):
    line: int  # where it starts, counting from 1
    cells: list[str]


class Layout(NamedTuple):
    separator: str
    header: list[str] | None
    comment_header: list[str] | None  # a comment above the data that could name the columns
    width: int
    numeric: list[int]
    first_line: int
    sample: list[list[str]]
    skipped: list[Row]  # between the header and the data: units


def split(lines: Iterable[str], separator: str, first_line: int = 1) -> Iterator[Row]:
    """Rows that are not blank. A comment is kept, as one cell, unless it is shaped like a row."""

    def prepared() -> Iterator[str]:
        for line in lines:
            if separator == SPACES:
                line = " ".join(line.split()) + "\n"
            yield line.replace('"', "") if line.lstrip().startswith("#") else line

    reader = csv.reader(prepared(), delimiter=separator, skipinitialspace=True)
    line = first_line
    try:
        for cells in reader:
            if any(map(str.strip, cells)):
                yield Row(line, cells)
            line = first_line + reader.line_num
    except csv.Error as error:
        raise InputError(f"Cannot read the row at line {line}: {error}.") from None


def is_comment(cells: list[str]) -> bool:
    return bool(_COMMENT.match(cells[0]))


def folded(name: str) -> str:
    """A name without what people vary in typing it."""
    return re.sub(r"[\s_]+", "", unicodedata.normalize("NFKC", name).casefold())


def find_layout(lines: list[str], wanted: Collection[str]) -> Layout:
    """The reading under which most digits are in values and the header fits the rows."""
    text = "".join(lines)
    candidates = [s for s in _SEPARATORS if s in text or s in (",", SPACES)]
    if stated := re.match(r'"?sep=([,;|\t])"?\s', text):
        candidates, lines = [stated[1]], ["\n", *lines[1:]]
    readings = [reading for s in candidates if (reading := _reading(lines, s, wanted))]
    if not readings:
        raise InputError("The file has no rows of numbers.")
    return max(readings, key=lambda reading: reading[0])[1]


@lru_cache(maxsize=4096)
def _kind(cell: str) -> str:
    cell = tidy(cell)
    return "missing" if is_missing(cell) else "value" if is_value(cell) else "text"


def _reading(lines: list[str], separator: str, wanted: Collection[str]) -> tuple | None:
    try:
        rows = list(islice(split(lines, separator), 2_000))
    except InputError:
        return None
    body = [row for row in rows if not is_comment(row.cells)] or rows
    with_values = (row.cells for row in reversed(body) if "value" in map(_kind, row.cells))
    sample = list(islice(with_values, _SAMPLE))
    if not sample:
        return None
    width = Counter(map(len, sample)).most_common(1)[0][0]
    sample = [cells for cells in sample if len(cells) == width]
    kinds = [Counter(map(_kind, column)) for column in zip(*sample, strict=True)]
    numeric = [i for i, count in enumerate(kinds) if count["value"] >= max(count["text"], 1)]
    if not numeric:
        return None

    def found(row: Row) -> set[str]:
        return {_kind(row.cells[i]) if i < len(row.cells) else "absent" for i in numeric}

    clean = (i for i, row in enumerate(body) if found(row) - {"missing"} == {"value"})
    above = body[: next(clean, len(body) - 1)]
    labels = [
        i for i, row in enumerate(above) if "text" in found(row) and "value" not in found(row)
    ]
    header = _header(above, labels, width, wanted) if above else None
    first = labels[-1] + 1 if labels else len(above)
    if header and separator == SPACES and len(header.cells) != width:
        wide = re.split(r"\s{2,}|\t", lines[header.line - 1].strip())
        header = Row(header.line, wide) if len(wide) == width else None
    if header:
        first = max(first, above.index(header) + 1) if header in above else first
        first += (
            first < len(above) and "value" not in found(above[first]) and _is_units(above[first])
        )
    else:
        first = next(
            (i for i in range(first, len(above)) if len(above[i].cells) == width), len(above)
        )
    skipped = [row for row in above[:first] if header and row.line > header.line]
    first_line = (
        (skipped[-1] if skipped else header).line + 1
        if header and not any("\n" in c for c in header.cells)
        else body[first].line
    )
    comments = (
        row.cells for row in reversed(rows) if row.line < first_line and is_comment(row.cells)
    )
    comment = _uncommented(next(comments, [""]), separator, width)
    names = [" ".join(cell.split()) for cell in header.cells] if header else None
    digits = sum(c.isdigit() for cells in sample[:8] for i in numeric for c in cells[i])
    score = (names is not None and len(names) == width, width > 1, digits)
    return score, Layout(separator, names, comment, width, numeric, first_line, sample, skipped)


def _header(above: list[Row], labels: list[int], width: int, wanted: Collection[str]) -> Row | None:
    """Among the last rows of labels: the one with the wanted names, or else not the units."""
    candidates = [above[i] for i in labels[-3:]] or above[-1:]
    if above[-1] not in candidates and len(candidates[-1].cells) < width:
        candidates.append(above[-1])  # names such as 2020 under a title
    names = set(map(folded, wanted))

    def merit(row: Row) -> tuple:
        filled = sum(bool(cell.strip()) for cell in row.cells)
        known = len(names.intersection(map(folded, row.cells)))
        return filled > 1 or width == 1, known, not _is_units(row) and filled >= width - 1, row.line

    best = max(candidates, key=merit)
    return best if merit(best)[0] or (width == 2 and not best.cells[0].strip()) else None


def _is_units(row: Row) -> bool:
    cells = [cell.strip() for cell in row.cells]
    return all(map(_UNIT.fullmatch, cells)) and not any(c.lower() in ("n/a", "#n/a") for c in cells)


def _uncommented(cells: list[str], separator: str, width: int) -> list[str] | None:
    names = [_COMMENT.sub("", cells[0], count=1).strip(), *map(str.strip, cells[1:])]
    names = names[1:] if separator == SPACES and not names[0] else names
    return names if len(names) == width and "text" in map(_kind, names) else None
