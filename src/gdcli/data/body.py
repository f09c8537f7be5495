"""The rows below the header. None is lost in silence: it is yielded, or it is refused."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import islice

from gdcli.data.layout import Layout
from gdcli.data.rows import SPACES, Row, kind, lines_of, split
from gdcli.data.table import Table
from gdcli.data.totals import REMEDY, is_summary, is_total
from gdcli.problem.errors import InputError, listing, quoted


def data_rows(text: str, layout: Layout, table: Table) -> Iterator[Row]:
    """Each with a cell for every name."""
    names, minds_totals = table.names, not table.spelling.keeps_totals
    width = len(layout.header or names)
    labels = [index for index in range(layout.width) if index not in layout.numeric]
    watched, summaries = sorted({0, *labels}), Counter[str]()
    commented: list[str] = []
    lines = islice(lines_of(text), layout.first_line - 1, None)
    for row in split(lines, layout.separator, layout.first_line):
        line, cells = row
        may_be_label = 0 in labels and len(cells) == width
        if row.is_comment and not (row.is_numbered and may_be_label):
            if may_be_label and "value" in map(kind, cells):
                commented.append(str(line))
            continue
        if len(cells) != width:
            _fit_width(row, width, layout, text[-200:].rpartition("\n")[2])
        cells += [""] * (len(names) - len(cells))
        for index in watched:
            if is_summary(cell := cells[index]) and minds_totals:
                summaries[cell] += 1
                if is_total(cell) or index not in labels:
                    raise _totals(row, index, names)
            if "\n" in cell and _holds_rows(cell, layout.separator, width):
                raise InputError(f"At line {line}: a quotation mark is never closed.")
        yield (last := row)
    note = f"Left out, as commented-out rows: line {listing(commented)}."
    table.notes += [note] * (bool(commented) and note not in table.notes)
    for index in watched if summaries else ():
        if summaries[last.cells[index]] == 1 and len(last.cells[index]) > 1:
            raise _totals(last, index, names)


def _totals(row: Row, index: int, names: Sequence[str]) -> InputError:
    return InputError(
        f"At line {row.line}, column {quoted(names[index])}: "
        f"{quoted(row.cells[index])} marks a totals row. {REMEDY}"
    )


def _fit_width(row: Row, width: int, layout: Layout, last_line: str) -> None:
    line, cells = row
    comment = next((i for i, cell in enumerate(cells) if re.search(r"(^| )#( |$)", cell)), None)
    if comment is not None and len(cells) > width >= comment:
        del cells[width:]
    # Between spaces an empty cell leaves no trace, so there is no telling which one it was.
    unclear = layout.separator == SPACES and len(cells) <= max(layout.numeric)
    if len(cells) < width and last_line == layout.separator.join(cells):
        raise InputError(f"The file ends in the middle of line {line}: {quoted(last_line)}.")
    if unclear or any(map(str.strip, cells[width:])):
        raise InputError(
            f"At line {line} there are {len(cells)} cells instead of {width}: "
            f"{quoted(layout.separator.join(cells))}."
        )
    del cells[width:]


def _holds_rows(cell: str, separator: str, width: int) -> bool:
    """Whether a quoted cell has swallowed rows of the table."""
    rows = [line.split(separator) for line in cell.splitlines()[1:]]
    return any(len(row) == width and "value" in map(kind, row) for row in rows)
