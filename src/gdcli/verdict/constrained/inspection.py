"""Is this feasible point a minimum? If not, what is it, and where is a lower one?"""

from typing import NamedTuple

import numpy as np

from gdcli.problem.constraints import Duals
from gdcli.problem.oracle import Oracle
from gdcli.problem.space import Array, Point, vector
from gdcli.steps.constrained.iterate import Iterate
from gdcli.steps.constrained.program import NonlinearProgram
from gdcli.verdict.constrained.floor import is_pole, outlook
from gdcli.verdict.constrained.second_order import Model
from gdcli.verdict.constrained.shape import Inspection
from gdcli.verdict.finding import Shape
lazy from gdcli.steps.constrained.kinks import is_on_kink
lazy from gdcli.verdict.constrained.examination import examined
lazy from gdcli.verdict.constrained.kinks import inspect_kink
lazy from gdcli.verdict.constrained.probing import probe

_ELSEWHERE = 0.37, -0.0061  # of each variable's size; any two unremarkable numbers would do


class _Inspected(NamedTuple):
    x: Array
    inspection: Inspection


def inspect(here: Iterate) -> Inspection:
    """The method and the verdict both ask about the last point, so the answer is kept."""
    oracle = here.program.oracle
    known = oracle.recall(_Inspected)
    if known is None or not np.array_equal(known.x, here.x):
        known = _Inspected(here.x, _inspect(here))
        oracle.keep(known)
    return known.inspection


def lower_point(oracle: Oracle, x: Point) -> Point | None:
    with np.errstate(all="ignore"):
        lower = inspect(Iterate(NonlinearProgram(oracle), vector(x))).lower
    return lower.program.point(lower.x) if lower else None


def _inspect(here: Iterate) -> Inspection:
    if is_level(here):
        return Inspection(Shape.LEVEL, Duals(here.active, np.zeros(len(here.rows))))
    if here.program.has_kinks and is_on_kink(here):
        return _inspect_kinked(here)
    model = Model(here)
    is_strict = model.is_strict_minimum()
    if is_strict and not here.program.has_kinks:
        return Inspection(Shape.STRICT, model.duals)
    if (found := examined(here)) is None:
        return _in_doubles(model)
    shape, lower = found
    if shape is Shape.PLATEAU and lower is None and (afar := _in_doubles(model)).lower:
        return afar  # a way down may lie beyond it
    is_strict = is_strict and shape is Shape.FLAT
    return Inspection(Shape.STRICT if is_strict else shape, model.duals, lower)


def _inspect_kinked(here: Iterate) -> Inspection:
    """Only the problem with its kinks rounded has multipliers."""
    rounded = inspect_kink(here, lambda smooth: _in_doubles(Model(smooth)))
    found = examined(here)
    return rounded if found is None else Inspection(found[0], rounded.duals, found[1])


def _in_doubles(model: Model) -> Inspection:
    if model.is_strict_minimum():
        return Inspection(Shape.STRICT, model.duals)
    if is_pole(model.at, model.downhill.step):
        return Inspection(Shape.POLE, model.duals)
    inspection = probe(model)
    if inspection.lower is None:
        return inspection
    shape, far = outlook(inspection.lower)
    return inspection._replace(shape=inspection.shape if shape is Shape.SLOPE else shape, lower=far)


def is_level(here: Iterate) -> bool:
    """Whether the objective is a constant, so that there are only constraints to solve."""
    program = here.program
    if here.gradient.any() or program.oracle.objective.underflows(program.point(here.x)):
        return False
    spread = here.scales.size * np.linspace(1, 2, len(here.x))
    others = (program.evaluate(here.x + share * spread) for share in _ELSEWHERE)
    return all(value == here.value and not gradient.any() for value, gradient in others)
