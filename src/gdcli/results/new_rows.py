"""The rows of a new table, matched to a saved fit: its groups, levels, columns and scales."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from gdcli.data.cells.column import Column
from gdcli.data.cells.levels import NO_LEVEL, Levels, crossed, joined
from gdcli.data.cells.matching import column_as_fitted
from gdcli.data.table import Table, folded
from gdcli.formula.compiled import Formula
from gdcli.formula.tokens import tokenize
from gdcli.inference.curve import CurveOnRows
from gdcli.models.columns import column_named, find_column
from gdcli.models.text import read_side
from gdcli.problem.errors import InputError, quoted
from gdcli.problem.rows import parted
from gdcli.problem.space import Array, Indexes
from gdcli.results.saved_fit import Saved, SavedFit


class NewRows:
    """`names` are the fit's data names that the table must have."""

    def __init__(self, table: Table, saved: Saved, first: SavedFit, names: Sequence[str]) -> None:
        self.table, self._saved = table, saved
        headings = {name: find_column(first.columns[name], table) for name in names}
        undated = [heading for name, heading in headings.items() if name not in first.origins]
        read = table.read([*headings.values()], undated) if headings else []
        self._columns = dict(zip(headings.values(), read, strict=True))
        self._headings = headings
        for name, heading in headings.items():
            if heading != first.columns[name]:
                table.notes.append(f"Column {heading} stands for {first.columns[name]}.")
        labelled = (*saved.by, *first.levels)
        self._levels = {column: table.levels(find_column(column, table)) for column in labelled}
        lengths = [len(c.values) for c in read] + [len(f.codes) for f in self._levels.values()]
        self.count = lengths[0]

    def groups(self) -> Iterator[tuple[list[SavedFit], Indexes]]:
        """Each group's fits with its rows, less those that lack a label."""
        is_labelled = np.full(self.count, True)
        for levels in self._levels.values():
            is_labelled &= levels.codes != NO_LEVEL
        rows, saved = np.flatnonzero(is_labelled), self._saved
        if not saved.by:
            yield saved.groups[()], rows
            return
        known = zip(saved.by, zip(*saved.groups, strict=True), strict=True)
        factors = [self._as_known(column, [*dict.fromkeys(names)], rows) for column, names in known]
        combinations, cells = crossed(factors)
        for codes, part in zip(combinations.T, parted(cells), strict=False):
            key = tuple(factor.names[code] for factor, code in zip(factors, codes, strict=True))
            if key not in saved.groups:
                raise InputError(f"The fit has no group {quoted(joined(key))}.")
            yield saved.groups[key], rows[part]

    def values(self, fit: SavedFit, name: str, rows: Indexes) -> Array:
        heading = self._headings[name]
        column: Column = self._columns[heading]
        column = column._replace(values=column.values[rows])
        return column_as_fitted(heading, column, fit.origins.get(name), fit.units.get(name))

    def curve(self, fit: SavedFit, rows: Indexes, unknown: str | None = None) -> CurveOnRows:
        empty = np.full(len(rows), np.nan)
        inputs = [empty if n == unknown else self.values(fit, n, rows) for n in fit.inputs]
        factors = {c: self._as_known(c, names, rows) for c, names in fit.levels.items()}
        return fit.curve.on(inputs, factors)

    def scatter(self, fit: SavedFit, rows: Indexes, known: Mapping[str, Array]) -> Array:
        """The error of one new value. `known` are data names that need not be in the table."""
        if fit.scatter is None:
            raise InputError("This fit does not say how far one new value scatters. Fit it again.")
        if (text := fit.sigma or fit.weights) is None:
            return np.full(len(rows), fit.scatter)
        (graph, root), _ = read_side(text, tokenize(text), fit.let, self.table.names, {})
        names = graph.names(root)
        arguments = [self._for_scatter(fit, name, rows, known) for name in names]
        (values,) = Formula(graph, root, [], names).value.on_arrays(*arguments)
        values = np.broadcast_to(np.where(values > 0, values, np.nan), len(rows))
        return np.asarray(fit.scatter * (values if fit.sigma else values**-0.5))

    def _for_scatter(
        self, fit: SavedFit, name: str, rows: Indexes, known: Mapping[str, Array]
    ) -> Array:
        for own, values in known.items():
            if folded(name) == folded(fit.columns[own]):
                return values
        if not (heading := column_named(name, self.table)):
            option = f"--sigma {fit.sigma}" if fit.sigma else f"--weights {fit.weights}"
            raise InputError(
                f"The error of a new value comes from {option}, so the file needs a column {name}."
            )
        if heading not in self._columns:
            (self._columns[heading],) = self.table.read([heading])
        return self._columns[heading].values[rows]

    def _as_known(self, column: str, names: list[str], rows: Indexes) -> Levels:
        """The rows' levels, spelled and numbered as the fit's are."""
        own, fitted = self._levels[column].on(rows), Levels(names, np.empty(0, int))
        try:
            codes = np.array([fitted.require(name, column) for name in own.names], int)
        except InputError as error:
            raise InputError(f"In the fit, {error}") from None
        return Levels(names, codes[own.codes])
