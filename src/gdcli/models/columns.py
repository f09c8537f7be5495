"""The column of a table that a typed name stands for."""

from gdcli.data.table import Table, folded
from gdcli.formula.tokens import braced
from gdcli.problem.errors import InputError, listing, nearest, quoted
lazy from gdcli.data.replicates import stacking_hint


def find_column(name: str, table: Table) -> str:
    if column := column_named(name, table):
        return column
    guess = likely(name, table.names)
    hint = f" Do you mean {as_typed(guess)}?" if guess else ""
    hint = stacking_hint(table, name) or hint
    raise InputError(
        f"No column is named {quoted(name)}.{hint} The columns are {listing(table.names, 12)}."
        + table.naming_hint()
    )


def column_named(name: str, table: Table) -> str | None:
    """Exactly so, or else in another letter case or spacing."""
    if name in table.names:
        return name
    matches = {column for column in table.names if folded(column) == folded(name)}
    if len(matches) > 1:
        raise InputError(f"{quoted(name)} could be any of {listing(sorted(matches))}.")
    return matches.pop() if matches else None


def likely(name: str, columns: list[str]) -> str | None:
    begins = (column for column in columns if folded(column).startswith(folded(name)))
    return nearest(name, columns) or (next(begins, None) if len(name) > 2 else None)


def as_typed(column: str) -> str:
    return column if column.isidentifier() else braced(column)
