"""Is this point a minimum? If not, what is it, and where is a lower one?

Doubles can show that it is not one. That it is one takes evidence: a certificate by interval
arithmetic where it is a plain bowl, and an examination in high precision anywhere else.
"""

import math
from typing import NamedTuple

from gdcli.formula.compiled import Formula
from gdcli.objectives.typed import Typed
from gdcli.problem.objective import Sample
from gdcli.problem.oracle import Oracle
from gdcli.problem.quadratic import Quadratic
from gdcli.problem.space import Point, listed
from gdcli.steps.curvature import quadratic_model
from gdcli.verdict.terrain import Inspection, Terrain
from gdcli.verdict.tolerance import slack, step_to_bottom
lazy from gdcli.verdict.certificate import is_certified
lazy from gdcli.verdict.differences import as_if_smooth
lazy from gdcli.verdict.examination import examine
lazy from gdcli.verdict.fits import inspect_fit

_MOST_TERMS = 20_000  # of a sum that is written out to be examined
_CERTIFIED_LENGTH = 10_000  # steps times variables, which is what its Hessian may take to derive
_ASIDE = 7  # a variable's size over this is an unremarkable way off
_RUINED = 1e-3  # of the value, and of how much it varies: an error that makes it meaningless


class _Latest(NamedTuple):
    """The method, the guard and the verdict all ask about the last point."""

    points: list[list[float]]
    inspection: Inspection


def inspect(oracle: Oracle, x: Point, has_crept: bool = False) -> Inspection:
    """Where doubles have only crept, a step of theirs is no way on."""
    latest = oracle.recall(_Latest)
    if latest and listed(x) in latest.points:
        return latest.inspection
    inspection, points = _inspect(oracle.aside(), x, has_crept), [listed(x)]
    if inspection.is_minimum:
        if oracle.box and oracle.box.touches(x if inspection.lower is None else inspection.lower):
            inspection = inspection._replace(terrain=Terrain.BOUND)
        points += [] if inspection.lower is None else [listed(inspection.lower)]
    oracle.keep(_Latest(points, inspection))
    return inspection


def _inspect(oracle: Oracle, x: Point, has_crept: bool) -> Inspection:
    here = oracle.sample(x)
    model = quadratic_model(oracle, here, oracle.held(here))
    if oracle.problem.has_rows:
        return inspect_fit(oracle, here, model)
    is_bowl = model is not None and model.lowest() > model.resolution
    step = step_to_bottom(oracle, here, model) if model and is_bowl else None
    lower = None if step is None else oracle.clip(here.x + step)
    if lower is not None and not has_crept and _falls_visibly(oracle, here, lower):
        return Inspection(Terrain.SLOPE, lower)
    is_settled = is_bowl and lower is None and not _is_ruined(oracle, x, oracle.noise(x))
    if model and is_settled and _is_plain_minimum(oracle, here, model):
        return Inspection(Terrain.SMOOTH)
    if (formula := _written_out(oracle, _MOST_TERMS)) is None:
        return Inspection(Terrain.UNCONFIRMED, lower)
    inspection = examine(oracle, formula, x)
    if inspection.terrain is not Terrain.POLE and _is_ruined(
        oracle, x, abs(here.value - inspection.exact)
    ):
        return Inspection(Terrain.NOISE, inspection.lower)
    return inspection


def _is_plain_minimum(oracle: Oracle, here: Sample, model: Quadratic) -> bool:
    formula = _written_out(oracle, _CERTIFIED_LENGTH)
    if formula and formula.length * len(formula.variables) <= _CERTIFIED_LENGTH:
        return is_certified(formula, oracle, here, model)
    return as_if_smooth(oracle, here, model).is_minimum


def _written_out(oracle: Oracle, most_terms: int) -> Formula | None:
    objective = oracle.objective
    return objective.written_out(most_terms) if isinstance(objective, Typed) else None


def _falls_visibly(oracle: Oracle, here: Sample, lower: Point) -> bool:
    """On a kink, a step that ignores it is no way on, even where it gains a little."""
    gain = here.value - oracle.value(lower)
    return not oracle.problem.has_kinks and slack(oracle, here) < gain < math.inf


def _is_ruined(oracle: Oracle, x: Point, error: float) -> bool:
    """As by cancellation in (1-cos(x))/x^2 near 0."""
    value = oracle.value(x)
    around = (oracle.clip(x + side * oracle.size(x) / _ASIDE) for side in (1, -1))
    changes = [change for y in around if math.isfinite(change := abs(oracle.value(y) - value))]
    return bool(changes) and error > _RUINED * max([abs(value), *changes]) > 0
