"""Fits as one table, with a row for each."""

from collections.abc import Container, Sequence

type Cell = str | float | None
type Tidy = dict[str, list[Cell]]  # by column
type TidyRow = tuple[dict[str, str], dict[str, Cell]]  # the levels of its group, and the rest


def tidy(rows: Sequence[TidyRow]) -> Tidy:
    """A cell is None where a row lacks that column."""
    table: Tidy = {name: [levels[name] for levels, _ in rows] for name in rows[0][0]}
    fullest = max((cells for _, cells in rows), key=len)
    for name in dict.fromkeys([*fullest, *(name for _, cells in rows for name in cells)]):
        table[unused(name, table)] = [cells.get(name) for _, cells in rows]
    return table


def unused(name: str, taken: Container[str]) -> str:
    while name in taken:
        name += "_"
    return name
