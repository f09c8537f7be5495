"""Is this point a minimum? If not, what is it, and where is a lower one?

Where the exact derivatives give a bowl that the function really follows, they decide. Anywhere
else (flat spots, kinks, saddles, edges) the surroundings are probed.
"""

import math
from weakref import WeakKeyDictionary

from gdcli.core.finding import Finding, Kind
from gdcli.core.newton import vanished
from gdcli.core.objective import Objective
from gdcli.core.probing import Probe
from gdcli.core.rays import is_pole, nears_pole
from gdcli.core.site import Site
from gdcli.problem.space import EPSILON, Point, dot, largest, listed

_LATEST: WeakKeyDictionary[Objective, tuple[list[float], Finding]] = WeakKeyDictionary()


def inspect(objective: Objective, x: Point) -> Finding:
    """Judge x. Coordinates that have vanished at the problem's own scale may count as 0."""
    # The method, the guard and the verdict all ask about the last point.
    key, spent = [*listed(x), *listed(objective.scale)], objective.evaluations
    if _LATEST.get(objective, (None,))[0] != key:
        finding = _inspect(objective, x)
        is_blurred = finding.is_minimum and objective.is_blurred(x)
        _LATEST[objective] = key, Finding(Kind.BLURRED) if is_blurred else finding
        objective.evaluations = spent  # checking a result is not part of a method's cost
    return _LATEST[objective][1]


def _inspect(objective: Objective, x: Point) -> Finding:
    zeroed = vanished(objective, x, 8 * EPSILON)
    if largest(zeroed - x) > 0:
        if nears_pole(objective, x, zeroed):
            return Finding(Kind.POLE)
        if -math.inf < objective.value(zeroed) <= objective.value(x) + objective.noise(x):
            finding = _judge(Site(objective, zeroed))
            if finding.kind is not Kind.SLOPE:
                return finding
    return _judge(Site(objective, x))


def _judge(site: Site) -> Finding:
    objective, model = site.objective, site.model
    if model and model.lowest() > model.resolution and site.is_trusted(model):
        step = model.newton(site.size)
        gap = float(dot(model.slopes, model.slopes / model.curvatures)) / 2
        if gap > site.slack or largest(step / site.size) > 1e-6:
            lower = objective.clip(site.x + step)
            if not objective.has_kinks or objective.value(lower) < site.here.value:
                return Finding(Kind.SLOPE, lower)
        elif not objective.has_kinks or not any(listed(site.held * 1.0)):
            return site.minimum(Kind.VALLEY if model.valley else Kind.SMOOTH)
    if is_pole(objective, site.x, -site.downhill):
        return Finding(Kind.POLE)
    return Probe(site).finding()
