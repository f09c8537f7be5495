"""Is this point a minimum? If not, what is it, and where is a lower one?

Where the exact derivatives give a bowl that the function really follows, they decide. Anywhere
else (flat spots, kinks, saddles, edges) the surroundings are probed.
"""

import math
from typing import NamedTuple

from gdcli.problem.objective import OnRows
from gdcli.problem.oracle import Oracle
from gdcli.problem.space import EPSILON, Point, any_true, dot, largest, listed
from gdcli.steps.newton import vanished
from gdcli.verdict.derivatives import Derivatives
from gdcli.verdict.probing import Probe
from gdcli.verdict.rays import is_pole, nears_pole
from gdcli.verdict.terrain import Inspection, Terrain

VANISHED = 8 * EPSILON  # of a variable's scale
_SHORT_STEP = 1e-6  # of a variable's size; a longer Newton step is never just rounding
_ASIDE = 7  # a variable's size over this is an unremarkable way off
_NOISE_OF_CHANGE, _NOISE_OF_NEIGHBOURS = 1e-3, 1e6  # rounding above both has ruined a value


class _Latest(NamedTuple):
    """The method, the guard and the verdict all ask about the last point."""

    key: list[float]
    inspection: Inspection


def inspect(oracle: Oracle, x: Point) -> Inspection:
    """Judge x. Coordinates that have vanished at the problem's own scale may count as 0."""
    key, latest = [*listed(x), *listed(oracle.scale)], oracle.recall(_Latest)
    if latest and latest.key == key:
        return latest.inspection
    inspection = _inspect(oracle.aside(), x)
    if inspection.is_minimum and _is_noise(oracle.aside(), x):
        inspection = Inspection(Terrain.NOISE)
    oracle.keep(_Latest(key, inspection))
    return inspection


def _inspect(oracle: Oracle, x: Point) -> Inspection:
    zeroed = vanished(oracle, x, VANISHED)
    if largest(zeroed - x) > 0:
        if nears_pole(oracle, x, zeroed):
            return Inspection(Terrain.POLE)
        if -math.inf < oracle.value(zeroed) <= oracle.value(x) + oracle.noise(x):
            inspection = _judge(Derivatives(oracle, zeroed))
            if inspection.terrain is not Terrain.SLOPE:
                return inspection
    return _judge(Derivatives(oracle, x))


def _judge(at: Derivatives) -> Inspection:
    oracle, model, has_kinks = at.oracle, at.model, at.oracle.problem.has_kinks
    if model and model.lowest() > model.resolution and at.is_trusted(model):
        step, gap = model.newton(at.size), dot(model.slopes, model.slopes / model.curvatures) / 2
        if gap > at.slack or largest(step / at.size) > _SHORT_STEP:
            lower = oracle.clip(at.x + step)
            if not has_kinks or oracle.value(lower) < at.here.value:
                return Inspection(Terrain.SLOPE, lower)
        elif not has_kinks or not any_true(at.held):
            return at.minimum(Terrain.VALLEY if model.valley else Terrain.SMOOTH)
    if is_pole(oracle, at.x, -at.downhill):
        return Inspection(Terrain.POLE)
    return Probe(at).inspection()


def _is_noise(oracle: Oracle, x: Point) -> bool:
    """Whether cancellation has ruined the value at x, as in (1-cos(x))/x^2 near 0."""
    if isinstance(oracle.objective, OnRows):
        return oracle.objective.is_noise(x)
    value, noise = oracle.value(x), oracle.noise(x)
    around = [oracle.clip(x + side * oracle.size(x) / _ASIDE) for side in (1, -1)]
    changes = [change for y in around if math.isfinite(change := abs(oracle.value(y) - value))]
    is_large = noise > _NOISE_OF_CHANGE * max(changes, default=0) > 0
    return is_large and noise > _NOISE_OF_NEIGHBOURS * max(map(oracle.noise, around))
