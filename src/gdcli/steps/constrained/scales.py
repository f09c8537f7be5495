"""Units that a problem sets for itself near a point, so that those it was typed in don't count."""

from typing import NamedTuple

import numpy as np

from gdcli.problem.space import Array
from gdcli.problem.sparse import Entries
from gdcli.steps.constrained.program import NonlinearProgram

_RANGE = 1e-140, 1e140  # so that a length can be squared
_SIGNIFICANT = 1e8  # times the noise: a smaller term is lost beside a constant, and sets no scale


class Scales(NamedTuple):
    size: Array  # against which a change in each variable is small
    reach: Array  # how far each variable may be expected to move; at least its size
    unit: float  # of the objective


class Derivatives(NamedTuple):
    x: Array
    noise: float  # of the objective
    gradient: Array
    curvature: Array  # along each axis
    rows: Array
    jacobian: Entries


def measure(program: NonlinearProgram, known: Derivatives) -> Scales:
    """Each variable keeps the scale of its start, unless every function of it disagrees."""
    x, _, gradient, curvature, _, _ = known
    shortest, longest = spans(program, known)
    width = program.upper - program.lower
    width = np.where(width > 0, width, np.inf)
    usual = np.minimum(program.scale, longest)
    least = np.where(shortest < np.inf, shortest, 0)
    usual, least = np.minimum(usual, width), np.minimum(least, width)
    size = np.maximum(abs(x), usual).clip(*_RANGE)
    reach = np.maximum(size, least)
    changes = np.maximum(abs(gradient) * size, abs(curvature) * size**2)
    inside = (program.lower < x) & (x < program.upper)  # on a bound a slope can be infinite
    unit = changes.max(initial=0, where=inside) or changes.max() or 1.0
    return Scales(size, reach.clip(*_RANGE), float(unit))


def spans(program: NonlinearProgram, known: Derivatives) -> tuple[Array, Array]:
    """How far each variable must move to change a function by as much as its largest term:
    the least and the most over all functions. Infinite where none tells."""
    x, noise, gradient, curvature, rows, jacobian = known
    term = float(np.maximum(abs(gradient * x), abs(curvature) * x**2).max())
    term = max(term, _SIGNIFICANT * noise) if term else 0.0
    own = np.minimum(term / abs(gradient), np.sqrt(term / abs(curvature)))
    terms = abs(rows)
    np.maximum.at(terms, jacobian.rows, abs(jacobian.values * x[jacobian.columns]))
    lengths = np.concatenate([own, terms[jacobian.rows] / abs(jacobian.values)])
    variables = np.concatenate([np.arange(len(x)), jacobian.columns])
    tells = (lengths > 0) & (lengths < np.inf)
    tells[len(x) :] &= jacobian.rows < program.typed
    shortest, longest = np.full(len(x), np.inf), np.zeros(len(x))
    np.minimum.at(shortest, variables[tells], lengths[tells])
    np.maximum.at(longest, variables[tells], lengths[tells])
    return shortest, np.where(longest > 0, longest, np.inf)
