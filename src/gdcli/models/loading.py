"""A table to the rows that a model is fitted to: checked, weighted, and parted into groups."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from gdcli.data.account import Account
from gdcli.data.cells.column import Column
from gdcli.data.table import Table
from gdcli.data.totals import REMEDY, row_of_sums
from gdcli.models.model import Model
from gdcli.models.text import ModelText, uncertain_inputs
from gdcli.problem.errors import InputError, RowError, listing
from gdcli.problem.rows import Rows, parted
from gdcli.problem.space import Array, Flags, Indexes
lazy from gdcli.data.cells.levels import NO_LEVEL, Levels, crossed, joined
lazy from gdcli.models.row_formulas import RowFormula

MAX_GROUPS = 100_000
_SMALLEST, _LARGEST = 1e-140, 1e150  # whose squares can still be summed

# As aliases, these import their modules only when they are used.
type Factors = dict[str, Levels]  # by column
type PerRow = RowFormula


class Needs(NamedTuple):
    """What the options ask of each row, besides the model's columns."""

    sigma: PerRow | None = None
    weights: PerRow | None = None
    trials: PerRow | None = None
    sigma_x: Sequence[tuple[str, PerRow]] = ()  # each with its input's name, if it gave one
    by: Sequence[str] = ()
    constants: Sequence[str] = ()  # columns that derived values use

    def formulas(self) -> list[RowFormula]:
        errors = (formula for _, formula in self.sigma_x)
        return [each for each in (self.sigma, self.weights, self.trials, *errors) if each]

    def columns(self) -> list[str]:
        return [*(c for each in self.formulas() for c in each.columns.values()), *self.constants]


class Loaded(NamedTuple):
    rows: Rows  # that have every cell
    dropped: int
    columns: dict[str, Column]  # by their names in the model
    factors: Factors
    constants: dict[str, Array]  # by column
    places: Indexes  # of the rows, in the table
    needs: Needs
    notes: list[str]
    source: Account | None
    table: Table

    def located(self, error: RowError) -> InputError:
        return InputError(f"At {self.table.locate(int(self.places[error.row]))}: {error}")

    def on(self, group: Group) -> Loaded:
        return self._replace(
            rows=self.rows[group.rows],
            dropped=group.dropped,
            places=self.places[group.rows],
            factors={name: levels.on(group.rows) for name, levels in self.factors.items()},
            constants={name: values[group.rows] for name, values in self.constants.items()},
        )


class Case(NamedTuple):
    """One model on one set of rows."""

    text: ModelText
    data: Loaded
    model: Model
    rows: Rows
    fixed: dict[str, float]  # with the reference levels
    references: list[str]


class Group(NamedTuple):
    label: str
    levels: dict[str, str]  # by column
    rows: Indexes  # among the usable ones
    dropped: int


class Usable:
    """The rows that have every cell that any of the models needs, so that they can be compared."""

    def __init__(self, models: Sequence[ModelText], table: Table, needs: Needs) -> None:
        self.table, self.needs = table, needs
        names = [*(c for model in models for c in model.columns.values()), *needs.columns()]
        names = list(dict.fromkeys(names))
        labelled = [*(c for model in models for c in model.factor_columns), *needs.by]
        self._levels = {name: table.levels(name) for name in labelled}
        self._read = dict(zip(names, table.read(names), strict=True))
        gaps = {name: np.isnan(column.values) for name, column in self._read.items()}
        gaps |= {name: levels.codes == NO_LEVEL for name, levels in self._levels.items()}
        if empty := [name for name, is_gap in gaps.items() if is_gap.all() and len(is_gap)]:
            raise InputError(f"There are no usable rows. No values at all in: {listing(empty)}.")
        self._keep(~np.logical_or.reduce(list(gaps.values())))
        self._weights = self._root_weights()
        self._trials = self._counted(needs.trials) if needs.trials else None

    def load(self, model: ModelText) -> Loaded:
        observed = self._observed(model)
        inputs = tuple(self._values[model.columns[name]] for name in model.inputs)
        uncertain = uncertain_inputs(self.needs.sigma_x, model.inputs)
        errors = {place: self._input_errors(formula) for place, formula in uncertain.items()}
        weights, trials = self._weights, self._trials
        if trials is not None:
            weights = np.sqrt(trials) * (1 if weights is None else weights)
        return Loaded(
            Rows(inputs, observed, weights, trials, errors),
            self.dropped,
            {name: self._read[column] for name, column in model.columns.items()},
            {name: self._levels[name].on(self._places) for name in model.factor_columns},
            {name: self._values[name] for name in self.needs.constants},
            self._places,
            self.needs,
            self.table.notes,
            self.table.source,
            self.table,
        )

    def groups(self) -> Iterator[Group]:
        """In the order of the file, those with no usable row included."""
        by = {name: self._levels[name] for name in self.needs.by}
        combinations, cells = crossed(list(by.values()))
        if (count := combinations.shape[1]) > MAX_GROUPS:
            raise InputError(f"--by makes {count:,} groups, past the limit of {MAX_GROUPS:,}.")
        members = parted(cells[self._places], count)
        dropped = (np.bincount(cells) - [*map(len, members)]).tolist()
        for codes, rows, lost in zip(combinations.T.tolist(), members, dropped, strict=True):
            if NO_LEVEL not in codes:
                levels = {c: by[c].names[code] for c, code in zip(by, codes, strict=True)}
                yield Group(joined(list(levels.values())), levels, rows, lost)

    def refuse_any(self, is_bad: Flags, column: str, problem: str) -> None:
        if is_bad.any():
            row = int(is_bad.argmax())
            value = self._values[column][row]
            raise self.table.refuse(int(self._places[row]), column, f"{value:g} {problem}")

    def _keep(self, is_usable: Flags) -> None:
        self._is_usable, self._places = is_usable, np.flatnonzero(is_usable)
        self.dropped = len(is_usable) - len(self._places)
        self._values = {
            name: column.values[is_usable] if self.dropped else column.values
            for name, column in self._read.items()
        }

    def _observed(self, model: ModelText) -> Array:
        targets = [model.columns[name] for name in model.target.others]
        observed: Array = model.target.value.on_arrays(*(self._values[c] for c in targets))[0]
        if not targets:  # as in a likelihood
            observed, targets = np.full(len(self._places), observed), list(self._values)
        first, sizes = targets[0], abs(observed)
        self.refuse_any(~np.isfinite(observed), first, "gives the model's left side no value.")
        self.refuse_any(sizes > _LARGEST, first, "is too large to square: the limit is 1e150.")
        if 0 < sizes.max(initial=0) < _SMALLEST:
            self.refuse_any(sizes > 0, first, "is too small to square: the limit is 1e-140.")
        used = [self._values[name] for name in model.columns.values()]
        if not self.table.reading.keep_totals and (row := row_of_sums(used)) is not None:
            problem = f"is the sum of the other rows, as in a totals row. {REMEDY}"
            self.refuse_any(np.arange(len(observed)) == row, first, problem)
        return observed

    def _root_weights(self) -> Array | None:
        if sigma := self.needs.sigma:
            errors = sigma.on(self._values, len(self._places))
            self._require(errors > 0, sigma, errors, "is no error bar: --sigma must be above 0.")
            is_in_range = (errors >= _SMALLEST) & (errors <= _LARGEST)
            self._require(is_in_range, sigma, errors, "cannot be squared. Use other units.")
            return 1 / errors
        if not (formula := self.needs.weights):
            return None
        weights = formula.on(self._values, len(self._places))
        self._require(weights >= 0, formula, weights, "is a negative weight.")
        if weightless := int((weights == 0).sum()):
            self.table.notes.append(f"Rows dropped for a weight of 0: {weightless:,}.")
            is_usable = self._is_usable.copy()
            is_usable[self._places[weights == 0]] = False
            self._keep(is_usable)
        return np.sqrt(weights[weights > 0])

    def _counted(self, formula: RowFormula) -> Array:
        trials = formula.on(self._values, len(self._places))
        problem = "is no number of trials: it must be whole, and at least 1."
        self._require((trials >= 1) & (trials % 1 == 0), formula, trials, problem)
        return trials

    def _input_errors(self, formula: RowFormula) -> Array:
        errors = formula.on(self._values, len(self._places))
        problem = "is no error bar: --sigma-x cannot be negative."
        self._require(errors >= 0, formula, errors, problem)
        return errors

    def _require(self, is_good: Flags, formula: RowFormula, values: Array, problem: str) -> None:
        if (is_bad := ~(is_good & np.isfinite(values))).any():
            row = int(is_bad.argmax())
            place, value = self.table.locate(int(self._places[row])), values[row]
            if not np.isfinite(value):
                problem = "cannot be used. Leave such rows out with --where."
            raise InputError(f"At {place}, {formula.option} {formula.text}: {value:g} {problem}")
