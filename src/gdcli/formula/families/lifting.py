"""Long sums as variables of their own, which keeps the derivatives sparse.

A nonlinear function of a sum has a second derivative for every pair of variables in the sum. With
a new variable s in its place, and the equation s = sum, the minima are the same and no pair meets.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from gdcli.formula.compiled import Formula
from gdcli.formula.families.grid import runs
from gdcli.formula.families.indices import MOST_COUPLED
from gdcli.formula.families.layout import lay_out
from gdcli.formula.families.rows import Rows, Run
from gdcli.formula.families.system import System
from gdcli.formula.families.terms import Input, Members, Terms, Totals, on_each
from gdcli.formula.families.variables import Variables
from gdcli.problem.space import Array

_SHORT = 16  # variables in a sum, whose pairs cost less than a variable and an equation would


class Lifted(NamedTuple):
    """A problem in the variables and, after them, some that stand in for parts of it."""

    objective: System
    constraints: Rows
    stand_ins: Callable[[Array], Array]  # values that meet their equations at a point
    least: float = -np.inf  # their lower bound


def lift(objective: Terms, rows: Sequence[Run], variables: Variables) -> Lifted | None:
    lifter = _Lifter()
    objective = lifter.terms(objective, is_bent=False)
    rows = [run._replace(terms=lifter.terms(run.terms, is_bent=False)) for run in rows]
    if not lifter.stand_ins:
        return None
    wider = extended(variables, list(lifter.stand_ins.values()))
    sums = [on_each("a", a=totals) for totals in lifter.stand_ins]
    return Lifted(
        lay_out([objective], wider),
        Rows(rows, wider, lifter.equations),
        lay_out(sums, variables).values,
    )


class _Lifter:
    def __init__(self) -> None:
        self.stand_ins: dict[Totals, Members] = {}
        self.equations: list[Terms] = []

    def terms(self, terms: Terms, is_bent: bool) -> Terms:
        """`is_bent` says whether what they add up to goes through a nonlinear function."""
        curved = _curved_inputs(terms)
        inputs = {}
        for name, (origin, chosen) in terms.inputs.items():
            if isinstance(origin, Totals):
                is_shared = len(chosen) > _SHORT * len(origin.lengths)  # which fills the Jacobian
                origin = self._totals(origin, is_bent or is_shared or name in curved)
            inputs[name] = Input(origin, chosen)
        return replace(terms, inputs=inputs)

    def _totals(self, totals: Totals, is_bent: bool) -> Totals | Members:
        if totals in self.stand_ins:
            return self.stand_ins[totals]
        if totals.operation == "prod":
            return self._product(totals)
        if is_bent and _is_long(totals):
            return self._stand_in(totals, self.terms(totals.terms, is_bent=False))
        return replace(totals, terms=self.terms(totals.terms, is_bent))

    def _product(self, totals: Totals) -> Totals:
        """All its factors meet, so a long one becomes a product of short ones, level by level."""
        factors = self.terms(totals.terms, is_bent=True)
        while _is_long(totals) and totals.lengths.max() > _SHORT:
            counts = -(-totals.lengths // _SHORT)
            owners, place = runs(np.zeros_like(counts), counts)
            parts = replace(
                totals, lengths=np.minimum(totals.lengths[owners] - _SHORT * place, _SHORT)
            )
            factors = on_each("a", a=self._stand_in(parts, factors))
            totals = Totals("prod", on_each("a", a=parts), counts)
        return replace(totals, terms=factors)

    def _stand_in(self, totals: Totals, lifted_terms: Terms) -> Members:
        stand_in = self.stand_ins[totals] = Members("", [], len(totals.lengths), None)
        self.equations.append(on_each("a - b", a=replace(totals, terms=lifted_terms), b=stand_in))
        return stand_in


def _curved_inputs(terms: Terms) -> set[str]:
    names = list(terms.inputs)
    if all(isinstance(origin, Members) for origin, _ in terms.inputs.values()):
        return set()
    formula = Formula(*terms.body, names, list(terms.data))
    if formula.kinks or formula.curved_pairs is None:
        return set(names)
    return {names[position] for pair in formula.curved_pairs for position in pair}


def _is_long(totals: Totals) -> bool:
    width = _width(totals)
    return width > _SHORT and len(totals.lengths) * width**2 > MOST_COUPLED**2


def _width(origin: Members | Totals) -> int:
    """Roughly how many indexed variables one of its values depends on."""
    if isinstance(origin, Members):
        return 1 if origin.indices else 0
    inputs = (_width(inner) for inner, _ in origin.terms.inputs.values())
    return int(origin.lengths.max(initial=0)) * max(inputs, default=0)


def extended(variables: Variables, stand_ins: list[Members]) -> Variables:
    count, added = len(variables.names), sum(stand_in.count for stand_in in stand_ins)
    slots = {use: np.where(own < count, own, own + added) for use, own in variables.slots.items()}
    for stand_in in stand_ins:
        slots[stand_in] = count + np.arange(stand_in.count)
        count += stand_in.count
    return Variables(variables.names + [""] * added, variables.fixed, slots)
