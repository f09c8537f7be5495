"""A problem as a nonlinear programme: least f(x), with rows c(x) = 0 or c(x) ≤ 0."""

import numpy as np

from gdcli.problem.objective import SparselyCurved
from gdcli.problem.oracle import Oracle
from gdcli.problem.space import Array, Indexes, Point, like, vector
from gdcli.problem.sparse import Entries
from gdcli.steps.constrained.matrices import added, from_dense, with_values
from gdcli.steps.curvature import hessian as dense_hessian

_SMALL = 300  # variables and rows


class NonlinearProgram:
    """The typed constraints are the first rows, and each finite bound is a further one."""

    def __init__(self, oracle: Oracle) -> None:
        self.oracle, self.constraints = oracle, oracle.problem.constraints
        self.scale = vector(oracle.scale)
        count = len(self.scale)
        self.lower, self.upper = np.full(count, -np.inf), np.full(count, np.inf)
        if oracle.box is not None:
            self.lower, self.upper = vector(oracle.box.lower), vector(oracle.box.upper)
        self.is_pinned = self.lower == self.upper  # its two bounds make one equality
        below = np.flatnonzero(self.lower > -np.inf)
        above = np.flatnonzero((self.upper < np.inf) & ~self.is_pinned)
        # For each bound: its variable, its value, and the way out of it.
        self.bounded = np.concatenate([below, above])
        self.limits = np.concatenate([self.lower[below], self.upper[above]])
        self.outward = np.concatenate([np.full(len(below), -1.0), np.ones(len(above))])
        bounds = len(self.bounded)
        self._bound_jacobian = Entries(
            np.arange(bounds), self.bounded, self.outward, (bounds, count)
        )
        typed = np.zeros(0, bool) if self.constraints is None else self.constraints.is_equality
        self.typed = len(typed)
        self.is_equality = np.concatenate([typed, self.is_pinned[self.bounded]])
        objective = oracle.objective
        self._sparse_objective = objective if isinstance(objective, SparselyCurved) else None
        self.box = self.lower, self.upper
        self.lower, self.upper = self._implied_bounds()

    def point(self, x: Array) -> Point:
        return like(self.oracle.scale, x) if len(x) == 1 else x

    @property
    def has_kinks(self) -> bool:
        in_rows = self.constraints is not None and self.constraints.has_kinks
        return in_rows or self.oracle.problem.has_kinks

    @property
    def is_small(self) -> bool:
        """Whether it can afford many starts and many probes."""
        return len(self.scale) + self.typed <= _SMALL

    def labels(self, rows: Indexes) -> list[str]:
        return [self._label(int(row)) for row in rows]

    def clip(self, x: Array) -> Array:
        return x.clip(self.lower, self.upper)

    def evaluate(self, x: Array) -> tuple[float, Array]:
        value, gradient = self.oracle.objective.evaluate(self.point(x))
        return float(value), vector(gradient)

    def rows(self, x: Array) -> Array:
        bounds: Array = self.outward * (x[self.bounded] - self.limits)
        if self.constraints is None:
            return bounds
        return np.concatenate([self.constraints.values(x), bounds])

    def rounding(self, x: Array) -> Array:
        """Of each row. A bound has none."""
        rounding = np.zeros(len(self.is_equality))
        if self.constraints is not None:
            rounding[: self.typed] = _finite(self.constraints.rounding(x))
        return rounding

    def jacobian(self, x: Array) -> Entries:
        if self.constraints is None:
            return self._bound_jacobian
        return added(self.constraints.jacobian(x), self._bound_jacobian, down=self.typed)

    def objective_hessian(self, x: Array) -> Entries:
        if self._sparse_objective:
            hessian = self._sparse_objective.sparse_hessian(x)
        else:
            hessian = from_dense(np.atleast_2d(dense_hessian(self.oracle, self.point(x))))
        return with_values(hessian, _finite(hessian.values))

    def rows_hessian(self, x: Array, multipliers: Array) -> Entries:
        if self.constraints is None:
            return Entries(self.bounded[:0], self.bounded[:0], np.zeros(0), (len(x), len(x)))
        hessian = self.constraints.hessian(x, multipliers[: self.typed])
        return with_values(hessian, _finite(hessian.values))

    def _label(self, row: int) -> str:
        if self.constraints is not None and row < self.typed:
            return self.constraints.label(row)
        bound = row - self.typed
        name = self.oracle.problem.names[self.bounded[bound]]
        relation = "=" if self.is_equality[row] else "<=" if self.outward[bound] > 0 else ">="
        return f"{name} {relation} {self.limits[bound]:.10g}"

    def _implied_bounds(self) -> tuple[Array, Array]:
        """A row such as x ≥ 0 often guards a logarithm, so no trial should cross it either."""
        if self.constraints is None or not self.constraints.is_linear.any():
            return self.box
        origin = np.zeros(len(self.scale))
        jacobian = self.constraints.jacobian(origin)
        is_bound = self.constraints.is_linear & ~self.constraints.is_equality
        is_bound &= np.bincount(jacobian.rows, jacobian.values != 0, self.typed) == 1
        chosen = is_bound[jacobian.rows] & (jacobian.values != 0)
        variables, slopes = jacobian.columns[chosen], jacobian.values[chosen]
        limits = 0.0 - self.constraints.values(origin)[jacobian.rows[chosen]] / slopes
        lower, upper = self.lower.copy(), self.upper.copy()
        np.maximum.at(lower, variables[slopes < 0], limits[slopes < 0])
        np.minimum.at(upper, variables[slopes > 0], limits[slopes > 0])
        has_room = lower < upper
        return np.where(has_room, lower, self.lower), np.where(has_room, upper, self.upper)


def _finite(values: Array) -> Array:
    """A curvature can be infinite on a bound, as that of x^1.5 is. It then guides no step."""
    return np.where(np.isfinite(values), values, 0.0)
