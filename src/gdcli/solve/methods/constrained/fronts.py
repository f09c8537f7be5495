"""Newton's method on the few variables that have something to gain, while the rest stay put.

In a long chain a change may travel as a front, a link at a time. That takes as many steps as there
are links, and a step on the front alone costs a fraction of one on the whole.
"""

from collections.abc import Generator

import numpy as np

from gdcli.problem.objective import Step
from gdcli.problem.space import TINY, Array, Flags
from gdcli.problem.sparse import Entries
from gdcli.steps.constrained.iterate import Iterate
from gdcli.steps.constrained.matrices import diagonal, submatrix

_LEADERS, _MOST_MOVED = 10, 40  # variables that gain most; those with their neighbours
_SHARE = 0.9  # of what there is to gain, which the leaders must hold
_RATES = 1.0, 0.6, 0.3, 0.1, 0.01
_LEAST_GAIN = 1e-9  # of the value: the last digits take steps on the whole
_LEAST_CURVATURE = 1e-8  # with a diagonal of 1


def follow_front(here: Iterate) -> Generator[Step, None, Iterate]:
    """For a problem with no rows. It ends, perhaps at once, when there is no front."""
    program, x, value, gradient = here.program, here.x, here.value, here.gradient
    while (moved := _front(gradient, hessian := program.objective_hessian(x))) is not None:
        step = np.zeros(len(x))
        step[moved] = _newton(submatrix(hessian, moved, moved).dense(), gradient[moved])
        for rate in _RATES:
            lower, slope = program.oracle.evaluate(there := x + rate * step)
            if -np.inf < lower < value - _LEAST_GAIN * abs(value) and np.isfinite(slope).all():
                break
        else:
            break
        x, value, gradient = there, lower, np.asarray(slope)
        yield x, value, gradient, rate
    return here if x is here.x else here.moved(x)


def _front(gradient: Array, hessian: Entries) -> Flags | None:
    gains = gradient**2 / (abs(diagonal(hessian)) + TINY)
    leaders = np.argpartition(gains, -_LEADERS)[-_LEADERS:]
    if not _SHARE * gains.sum() < gains[leaders].sum() < np.inf:
        return None
    front = np.zeros(len(gains), bool)
    front[leaders] = True
    front[hessian.rows[front[hessian.columns]]] = True
    return front if np.count_nonzero(front) <= _MOST_MOVED else None


def _newton(hessian: Array, gradient: Array) -> Array:
    """With each curvature taken as positive, so that it leads downhill."""
    units = (abs(hessian.diagonal()) + TINY) ** -0.5
    curvatures, axes = np.linalg.eigh(hessian * units * units[:, None])
    lengths = (units * gradient) @ axes / np.maximum(abs(curvatures), _LEAST_CURVATURE)
    return np.asarray(-units * (axes @ lengths))
