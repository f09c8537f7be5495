"""Newton's method on the few variables that have something to gain, while the rest stay put.

In a long chain a change may travel as a front, a link at a time. That takes as many steps as there
are links, and a step on the front alone costs a fraction of one on the whole.
"""

from collections.abc import Generator

import numpy as np

from gdcli.problem.objective import Restrictable, SparselyCurved, Step, Steps
from gdcli.problem.oracle import Oracle
from gdcli.problem.space import TINY, Array, Flags
from gdcli.problem.sparse import Entries
from gdcli.steps.constrained.iterate import Iterate
from gdcli.steps.constrained.matrices import diagonal, submatrix

_LEADERS, _MOST_MOVED = 10, 40  # variables that gain most; those with their neighbours
_WINDOW = 200  # variables round the front, whose terms alone are evaluated
_SHARE = 0.9  # of what there is to gain, which the leaders must hold
_RATES = 1.3, 0.8, 0.3, 0.1, 0.01  # over-relaxed, since the lowest point moves on with the front
_LEAST_GAIN = 1e-9  # of the value: the last digits take steps on the whole
_SLOWING = 1e-3  # of an earlier gain: a front that gains less has come to rest
_LEAST_CURVATURE = 1e-8  # with a diagonal of 1


def follow_front(here: Iterate) -> Generator[Step, None, Iterate]:
    """For a problem with no rows. It ends, perhaps at once, when there is no front."""
    oracle, objective = here.program.oracle, here.program.oracle.objective
    if not isinstance(objective, Restrictable):
        return here
    least_gain = _LEAST_GAIN * abs(here.value)
    while (front := _front(here.gradient, here.objective_hessian)) is not None:
        window = _widened(front, here.objective_hessian)
        local, x, places = oracle.on(objective.restricted(here.x, window)), here.x, window.nonzero()
        for near, value, slope, rate in _steps(local, x[window], least_gain):
            x, gradient = x.copy(), here.gradient.copy()
            x[places], gradient[places] = near, slope
            yield x, value, gradient, rate
        oracle.evaluations += local.evaluations
        if x is here.x:
            break
        there = here.moved(x)
        least_gain = max(least_gain, _SLOWING * (here.value - there.value) / local.evaluations)
        here = there
    return here


def _steps(oracle: Oracle, x: Array, least_gain: float) -> Steps:
    """Until the front comes to rest, as it does at the end of its window."""
    assert isinstance(oracle.objective, SparselyCurved)
    value, gradient = oracle.evaluate(x)
    while True:
        hessian, gradient = oracle.objective.sparse_hessian(x), np.asarray(gradient)
        if (moved := _front(gradient, hessian)) is None:
            return
        step = np.zeros(len(x))
        step[moved] = _newton(submatrix(hessian, moved, moved).dense(), gradient[moved])
        for rate in _RATES:
            lower, gradient = oracle.evaluate(there := x + rate * step)
            if -np.inf < lower < value - least_gain and np.isfinite(gradient).all():
                break
        else:
            return
        least_gain = max(least_gain, _SLOWING * (value - lower))
        x, value = there, lower
        yield x, value, gradient, rate


def _front(gradient: Array, hessian: Entries) -> Flags | None:
    if len(gradient) < _LEADERS or not np.isfinite(hessian.values).all():
        return None
    gains = gradient**2 / (abs(diagonal(hessian)) + TINY)
    leaders = gains.argpartition(-_LEADERS)[-_LEADERS:]
    if not _SHARE * gains.sum() < gains[leaders].sum() < np.inf:
        return None
    front = np.zeros(len(gains), bool)
    front[leaders] = True
    front[hessian.rows[front[hessian.columns]]] = True
    return front if np.count_nonzero(front) <= _MOST_MOVED else None


def _widened(front: Flags, hessian: Entries) -> Flags:
    """With the variables that it may soon reach."""
    window, count = front.copy(), 0
    while count < (count := int(np.count_nonzero(window))) < _WINDOW:
        window[hessian.rows[window[hessian.columns]]] = True
    return window


def _newton(hessian: Array, gradient: Array) -> Array:
    """With each curvature taken as positive, so that it leads downhill."""
    units = (abs(hessian.diagonal()) + TINY) ** -0.5
    curvatures, axes = np.linalg.eigh(hessian * units * units[:, None])
    lengths = (units * gradient) @ axes / np.maximum(abs(curvatures), _LEAST_CURVATURE)
    return np.asarray(-units * (axes @ lengths))
