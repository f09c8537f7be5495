"""A formula in columns alone, which gives each row a number: its error, say, or its weight."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from gdcli.data.table import Table
from gdcli.formula.compiled import Formula
from gdcli.formula.operations import RESERVED
from gdcli.formula.tokens import braced, tokenize
from gdcli.models.columns import column_named, find_column
from gdcli.models.text import read_side
from gdcli.problem.errors import InputError
from gdcli.problem.space import Array


class RowFormula(NamedTuple):
    option: str
    text: str
    formula: Formula
    columns: dict[str, str]  # the column that each name stands for

    def on(self, values: Mapping[str, Array], rows: int) -> Array:
        """`values` are by column."""
        (result,) = self.formula.value.on_arrays(*(values[c] for c in self.columns.values()))
        return np.broadcast_to(result, rows)


def read_row_formula(option: str, text: str, table: Table, let: Sequence[str] = ()) -> RowFormula:
    """The name of one column needs no braces."""
    if (column := column_named(text, table)) and (text in RESERVED or not text.isidentifier()):
        text = braced(column)
    try:
        (graph, root), _ = read_side(text, tokenize(text), let, table.names, {})
        columns = {name: find_column(name, table) for name in graph.names(root)}
    except InputError as error:
        raise InputError(f"In {option}: {error}") from None
    return RowFormula(option, text, Formula(graph, root, [], list(columns)), columns)
