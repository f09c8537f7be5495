"""The rows that `train` and `predict` work on."""

from collections.abc import Sequence
from typing import Any

from gdcli.data.reading import Reading
from gdcli.data.source import open_table
from gdcli.data.table import Table
from gdcli.problem.errors import InputError
lazy from gdcli.data.replicates import stacked
lazy from gdcli.models.where import filtered, names_in


def chosen_rows(
    data: Any,
    reading: Reading,
    columns: Sequence[str],
    where: Sequence[str],
    stack_as: str,
    may_be_words: bool,
) -> Table:
    """Those that meet `where`, in the table that has `columns`, once its replicates are stacked."""
    if not all(isinstance(text, str) for text in where):
        raise InputError("--where takes text, such as 'dose > 0'.")
    wanted = [*columns, *(name for text in where for name in names_in(text))]
    table = open_table(data, reading, wanted, may_be_words)
    if reading.stack is not None:
        table = stacked(table, stack_as, wanted)
    return filtered(table, where, let=()) if where else table
