"""Typed constraints as rows c(x) = 0 or c(x) ≤ 0. It follows the protocol `Constraints`."""

import copy
from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import replace
from itertools import accumulate, groupby
from typing import NamedTuple, Self

import numpy as np

from gdcli.formula.compiled import Formula
from gdcli.formula.families.grid import Grid
from gdcli.formula.families.labels import as_shown, labels
from gdcli.formula.families.layout import lay_out
from gdcli.formula.families.linear import Forms, family_of
from gdcli.formula.families.system import System
from gdcli.formula.families.terms import Terms, Totals, origins
from gdcli.formula.families.unrolling import unrolled_at
from gdcli.formula.families.variables import Variables
from gdcli.formula.statements import Constraint, Expression, Link
from gdcli.problem.constraints import Statement
from gdcli.problem.space import Array
from gdcli.problem.sparse import Entries

_MANY_LINEAR = 8  # rows, from which they run faster as one family than with code for each


class Run(NamedTuple):
    """The rows of one link of a chain: one for each value of the indices."""

    constraint: Constraint
    link: Link
    grid: Grid
    terms: Terms


def _system_of(tops: Sequence[Terms], variables: Variables) -> System:
    """With an output for each term, in order."""
    forms = [Forms(top, variables).of(top.body.root) for top in tops]
    if len(linear := [form for form in forms if form]) < _MANY_LINEAR:
        return lay_out(tops, variables)
    variables = variables._replace(slots=dict(variables.slots))
    others = [top for top, form in zip(tops, forms, strict=True) if not form]
    system = lay_out([*others, family_of(linear, variables)], variables)
    is_linear = np.repeat([form is not None for form in forms], [top.size for top in tops])
    outputs = np.empty_like(system.outputs)
    outputs[np.argsort(is_linear, stable=True)] = system.outputs
    return replace(system, outputs=outputs)


class Rows:
    def __init__(
        self, runs: Sequence[Run], variables: Variables, equations: Sequence[Terms] = ()
    ) -> None:
        """`equations` define stand-ins. Their rows come last, and belong to no statement."""
        self._runs, self._variables = runs, variables
        self._labels: dict[int, list[str]] = {}  # by run, once one is asked for
        self._system = _system_of([*(run.terms for run in runs), *equations], variables)
        sizes = [run.grid.size for run in runs]
        self._starts = [0, *accumulate(sizes)]
        sizes.append(sum(terms.size for terms in equations))
        relations = np.repeat([*(run.link.relation for run in runs), "="], sizes)
        self.is_equality = relations == "="
        self.signs = np.where(relations == ">=", -1.0, 1.0)
        self.has_kinks = self._system.has_kinks
        degrees = self._system.degrees[self._system.outputs]
        self.is_linear, self.is_quadratic = degrees <= 1, degrees <= 2
        for run, start in zip(runs, self._starts, strict=False):
            if not degrees[start : start + run.grid.size].any():
                raise run.link.place.refusal("This constraint has no variable.")
        self.statements: list[Statement] = []
        for source, links in groupby(runs, lambda run: run.constraint.source):
            first = self.statements[-1].rows.stop if self.statements else 0
            rows = range(first, first + sum(run.grid.size for run in links))
            self.statements.append(Statement(as_shown(source.text), rows))

    def label(self, row: int) -> str:
        position = bisect_right(self._starts, row) - 1
        if position == len(self._runs):
            return "the value of a part of the formula"
        if position not in self._labels:
            constraint, link, grid, _ = self._runs[position]
            self._labels[position] = labels(constraint, link, grid)
        return as_shown(self._labels[position][row - self._starts[position]])

    def written_out(self, most_terms: int) -> list[Formula] | None:
        """Each row as a flat formula in all the variables, if they are few and short."""
        tops = [run.terms for run in self._runs]
        sums = (origin.terms for origin in origins(tops) if isinstance(origin, Totals))
        if sum(terms.size for terms in (*tops, *sums)) > most_terms:
            return None
        names, fixed, _ = self._variables
        rows = []
        for constraint, link, grid, _ in self._runs:
            for row in range(grid.size):
                indices = {node: int(column[row]) for node, column in grid.columns.items()}
                flat = unrolled_at(Expression(constraint.source.graph, link.root), fixed, indices)
                rows.append(Formula(*flat, names))
        return rows

    def values(self, x: Array) -> Array:
        return self._system.values(x)

    def jacobian(self, x: Array) -> Entries:
        return self._system.jacobian(x)

    def pulled(self, points: Array, weights: Array) -> Array:
        """The gradient of the rows' weighted sum. Each point and its weights are one row."""
        return self._system.gradient(points, weights)[1]

    def hessian(self, x: Array, multipliers: Array) -> Entries:
        return self._system.hessian(x, multipliers)

    def rounding(self, x: Array) -> Array:
        return self._system.rounding(x)

    def undefined_step(self, x: Array) -> str | None:
        return self._system.undefined_step(x)

    def smoothed(self, x: Array, size: Array, width: float) -> Self:
        smooth = copy.copy(self)
        smooth._system = self._system.smoothed(x, size, width)
        smooth.has_kinks = False
        return smooth
