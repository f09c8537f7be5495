"""Options that name variables, matched to a problem's own."""

import math
from collections.abc import Mapping

from gdcli.formula.families.indices import respelled_keys
from gdcli.problem.box import Box
from gdcli.problem.errors import InputError
from gdcli.problem.parameters import EVERY, Parameters
from gdcli.solve.options import Options


def with_names_respelled(options: Options, fixed: Mapping[str, float]) -> Options:
    """So that an option may say x[n] or u[2, 1]."""
    x0, bounds = respelled_keys(options.x0, fixed), respelled_keys(options.bounds, fixed)
    rates = tuple(respelled_keys(rate, fixed) for rate in options.lr)
    return options._replace(x0=x0, bounds=bounds, lr=rates)


def box_of(parameters: Parameters, options: Options) -> Box | None:
    parameters.given("--x0", options.x0)  # a wrong name is refused before any work
    if not options.bounds:
        return None
    for name, (low, high) in options.bounds.items():
        low, high = -math.inf if low is None else low, math.inf if high is None else high
        if not (low < high or (low == high and math.isfinite(low))):
            subject = "--bounds" if name == EVERY else f"--bounds for {name}"
            raise InputError(f"{subject}: the lower one must be below the upper, or equal to it.")
    bounds = parameters.spread("--bounds", options.bounds)
    sides = [bounds.get(name, (None, None)) for name in parameters.names]
    lower = parameters.point([-math.inf if low is None else low for low, _ in sides])
    upper = parameters.point([math.inf if high is None else high for _, high in sides])
    return Box(lower, upper)
