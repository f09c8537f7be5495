"""The errors and intervals of all the least-squares fits in a stack, as arrays."""

from collections.abc import Sequence
from functools import partial
from itertools import compress

import numpy as np

from gdcli.inference.intervals import Kind, Wanted, open_sides
from gdcli.inference.student import t_reach
from gdcli.inference.summary import Errors, Estimate, Summary, sigma_caveats, strong_correlations
from gdcli.inference.tether import Limits, Quantity
from gdcli.objectives.fit import fit_in
from gdcli.objectives.stack import Stack
from gdcli.problem.space import Array, Indexes
from gdcli.solve.methods.stacked import scaled_curvatures
from gdcli.solve.strategies.groups import Stacked
from gdcli.verdict.finding import Caveat, finding
lazy from gdcli.inference.profile import profile


def estimates_of(
    stacked: Stacked, wanted: Wanted, derived: Sequence[Quantity]
) -> list[Estimate | None]:
    """None where the fit is in doubt: the stack did not confirm it, or its profile went lower."""
    found: list[Estimate | None] = [None] * len(stacked.solutions)
    solutions = [solution for solution in stacked.solutions if solution.converged]
    if not solutions:
        return found
    is_absolute = wanted.is_absolute
    groups = np.flatnonzero([solution.converged for solution in stacked.solutions])
    stack, problem, size = stacked.stack, solutions[0].problem, len(stacked.points)
    points, held = stacked.points[:, groups], stacked.held.T[groups]
    squares, rows = stacked.products[-1, -1, groups], stack.sizes[groups]
    freedoms = rows - size + held.sum(axis=1)
    variances = np.ones(len(groups)) if is_absolute else squares / freedoms
    reach = np.array(
        [t_reach(wanted.level, np.inf if is_absolute else f) for f in freedoms.tolist()]
    )
    roots = _roots(stacked, groups) * np.sqrt(variances)[:, None, None]
    values, spreads = _quantities(points, roots, derived)
    errors = np.linalg.norm(spreads, axis=2)
    errors[:, :size][held] = np.nan
    intervals = values[..., None] + (reach[:, None] * errors)[..., None] * [-1, 1]
    has_interval = np.isfinite(values) & (variances > 0)[:, None]
    is_profiled = wanted.kind is Kind.PROFILE and bool(
        derived or problem.box or not stack.model.linear.all()
    )
    is_lowest = np.full(len(groups), True)
    if is_profiled:
        needed = has_interval & ~stacked.is_exact[groups, None]
        surface, limits = partial(_surface, stack, groups), Limits(problem.box)
        ends, lower = profile(surface, points.T.copy(), variances, reach, limits, derived, needed)
        intervals, is_lowest = np.where(needed[..., None], ends, intervals), np.isnan(lower[:, 0])
    directions = spreads / errors[..., None]
    correlations = strong_correlations(
        directions[:, :size] @ directions[:, :size].mT, problem.names
    )
    is_plain = (np.isfinite(intervals).all(axis=(1, 2)) & ~held.any(axis=1)).tolist()
    totals, nothing = stack.total_squares()[groups].tolist(), np.empty((size, 0))
    for place in np.flatnonzero(is_lowest).tolist():
        fit, rss, freedom = (
            fit_in(solutions[place].problem),
            float(squares[place]),
            int(freedoms[place]),
        )
        caveats = sigma_caveats(rss, freedom) if is_absolute else ()
        if not is_plain[place]:
            if names := list(compress(problem.names, held[place])):
                caveats += (finding(Caveat.HELD_BY_BOUND, names=names),)
            caveats += open_sides(problem.names, intervals[place])
        summary = Summary(
            Errors.ABSOLUTE if is_absolute else Errors.SCALED,
            errors=errors[place, :size],
            reach=float(reach[place]),
            root=roots[place],
            undetermined=nothing,
            strong_correlations=correlations[place],
            rss=rss,
            total_squares=totals[place],
            rows=len(fit.rows),
            freedom=freedom,
            caveats=caveats,
            level=wanted.level,
            intervals=intervals[place],
            has_interval=has_interval[place],
            directions=directions[place],
            held=held[place],
            variance=float(variances[place]),
            loglik=fit.loss.log_likelihood(rss / 2, fit.rows, not is_absolute),
            estimated=len(fit.rows) - freedom + (not is_absolute),
            derived_values=values[place, size:],
            derived_errors=errors[place, size:],
            is_profiled=is_profiled,
        )
        found[groups[place]] = Estimate(solutions[place], summary)
    return found


def _roots(stacked: Stacked, groups: Indexes) -> Array:
    """Of each covariance, for a variance of 1. A held parameter has no share in it."""
    scaled, lengths = (part[groups] for part in scaled_curvatures(stacked.products, stacked.held))
    shares = ~stacked.held.T[groups] / lengths
    return np.asarray(shares[..., None] * np.linalg.inv(np.linalg.cholesky(scaled)).mT)


def _quantities(points: Array, roots: Array, derived: Sequence[Quantity]) -> tuple[Array, Array]:
    """By group: the parameters and then the derived values, and a row of the root for each."""
    outputs = [np.asarray(quantity(points)).T for quantity in derived]
    values = np.column_stack([points.T, *(output[:, 0] for output in outputs)])
    return values, np.hstack([roots, *(output[:, None, 1:] @ roots for output in outputs)])


def _surface(
    stack: Stack, groups: Indexes, points: Array, fits: Indexes
) -> tuple[Array, Array, Array]:
    products = stack.products(tuple(range(points.shape[1])), points.T, groups[fits]).T.copy()
    return products[:, -1, -1] / 2, products[:, -1, :-1], products[:, :-1, :-1]
