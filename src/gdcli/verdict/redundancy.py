"""Whether directions that change no prediction are the model's own, as in a*b*x.

If so, the Jacobian lacks them at every point. One that has merely run off towards infinity, or
been lost to rounding, comes back elsewhere.
"""

import numpy as np

from gdcli.objectives.blocks import BLOCK
from gdcli.objectives.fit import FitObjective
from gdcli.problem.rows import uniform
from gdcli.problem.space import Array, Flags

_NEARBY = 1e-2, 1e-5, 1e-8  # shares of each parameter's size
_TOWARDS_ONE = 0.75, 0.5, 0.25, 0  # powers of each parameter
_MOST_SINGLED_OUT = 8  # of the largest parameters


def is_redundant(objective: FitObjective, x: Array, size: Array, free: Flags) -> bool:
    sample = objective.sampled(BLOCK)
    rank = objective.linearize(x).rank(free)
    if objective.is_linear:
        return sample.centred().linearize(x).rank(free) <= rank
    others = (sample.linearize(point) for point in _other_points(x, size))
    is_regained = any(other.is_finite and other.rank(free) > rank for other in others)
    return not is_regained and not objective.underflows(x)


def _other_points(x: Array, size: Array) -> list[Array]:
    jitter = 0.2 + 0.8 * uniform(len(x), seed=0)
    points = [x + share * jitter * size for share in _NEARBY]
    points += [np.sign(x) * abs(x) ** power * (1 + jitter) for power in _TOWARDS_ONE]
    for index in np.argsort(-abs(x))[:_MOST_SINGLED_OUT]:
        points += [np.where(np.arange(len(x)) == index, x / cut, x) for cut in (3, abs(x) + 1)]
    return points
