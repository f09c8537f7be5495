"""Basin hopping: many descents at once, from random starts and by hops from the best so far.

All of it works in the unit cube that the bounds map to, with one point to a column.
"""

from typing import NamedTuple

import numpy as np

from gdcli.objectives.formula import TypedObjective
from gdcli.problem.oracle import Oracle
from gdcli.problem.space import Array
from gdcli.solve.starts.ranks import biased_ranks
from gdcli.solve.trace import Observer
lazy from gdcli.solve.starts.feasible import Penalized

_BATCH = 256  # descents in a round: enough to hide the overhead of array operations
_RANDOM_STARTS = _BATCH // 3  # the rest are hops
_SAME_BASIN = 0.02  # of the bounds' width, in every variable
_FEWEST_ROUNDS, _MOST_ROUNDS, _EFFORT = 4, 200, 20_000  # the last is rounds times a formula's cost
_CLEAR_GAIN = 1e-4  # of the way from the lowest value to the median
_PATIENCE, _MOST_EXTRA_PATIENCE = 3, 10  # rounds with no gain, and one more for every 2 variables

_ELITE, _ELITE_BIAS = 8, 3  # basins that hops begin in; half of them then begin in the best
_HOP_KINDS = (0.4, 0.3, 0.3)  # how often a hop moves one variable, a few, or all
_HOP_DECADES = (-1.7, -0.3)  # from the width of one basin to half the cube

_RPROP_STEPS = 40  # enough to rank the basins, whose best are polished later
_FIRST_STEP, _LONGEST_STEP = 0.004, 0.1  # short, so that a descent stays in its basin
_GROWTH, _SHRINKAGE = 1.3, 0.4  # Rprop's η⁺ and η⁻, bolder than usual since the steps are few

type Surveyed = TypedObjective | Penalized


class Basin(NamedTuple):
    x: list[float]
    hits: int


class Survey(NamedTuple):
    basins: list[Basin]  # best first
    descents: int
    interrupted: bool


def survey(oracle: Oracle[Surveyed], seed: int, most: int, observer: Observer) -> Survey:
    assert oracle.box
    rng, size = np.random.default_rng(seed), len(oracle.problem.names)
    lower, upper = (np.reshape(side, (size, 1)) for side in oracle.box)
    rounds = max(_FEWEST_ROUNDS, min(_MOST_ROUNDS, _EFFORT // oracle.objective.cost))
    patience = _PATIENCE + min(size // 2, _MOST_EXTRA_PATIENCE)
    ends, values = np.empty((size, 0)), np.empty(0)
    record, idle, interrupted = np.inf, 0, False
    try:
        for done in range(1, rounds + 1):
            found, reached = _rprop(oracle, _starts(ends, values, rng), lower, upper - lower)
            found[(upper == lower).ravel()] = 0  # equal bounds leave nothing to tell apart
            valid = reached < np.inf
            ends, values = np.hstack([ends, found[:, valid]]), np.append(values, reached[valid])
            if _clearly_beats(values, record):
                record, idle = values.min(), 0
            else:
                idle += 1
            if observer.progress:
                observer.progress(done, rounds)
            if idle >= patience:
                break
    except KeyboardInterrupt:
        if not len(values):
            raise
        interrupted = True
    points = (lower + (upper - lower) * ends).clip(lower, upper)
    basins = [Basin(points[:, i].tolist(), hits) for i, hits in _clusters(ends, values, most)]
    return Survey(basins, len(values), interrupted)


def _clearly_beats(values: Array, record: float) -> bool:
    lowest = values.min(initial=np.inf)
    margin = _CLEAR_GAIN * (np.median(values) - lowest) if np.isfinite(lowest) else 0
    return bool(lowest < record - margin)


def _starts(ends: Array, values: Array, rng: np.random.Generator) -> Array:
    starts = rng.random((len(ends), _BATCH))
    if len(values):
        elite = ends[:, [index for index, _ in _clusters(ends, values, _ELITE)]]
        starts[:, _RANDOM_STARTS:] = _hops(elite, _BATCH - _RANDOM_STARTS, rng)
    return starts


def _hops(elite: Array, count: int, rng: np.random.Generator) -> Array:
    """Jumps of every length from the best basins, in one variable, a few, or all."""
    size = len(elite)
    origins = elite[:, biased_ranks(rng, count, elite.shape[1], _ELITE_BIAS)]
    moves = rng.random((size, count)) < rng.choice([0, 1 / size, 1], count, p=_HOP_KINDS)
    moves[rng.integers(size, size=count), np.arange(count)] = True  # one variable always does
    jumps = rng.normal(size=(size, count)) * 10 ** rng.uniform(*_HOP_DECADES, count)
    return _reflected(np.where(moves, origins + jumps, origins))


def _reflected(points: Array) -> Array:
    """Folded back into the cube, as if its walls were mirrors."""
    return 1 - abs(points % 2 - 1)


@np.errstate(all="ignore")
def _rprop(
    oracle: Oracle[Surveyed], points: Array, lower: Array, width: Array
) -> tuple[Array, Array]:
    """Each descent's best point and value. Only signs are read, so no scale matters."""
    steps, previous_signs = np.full_like(points, _FIRST_STEP), np.zeros_like(points)
    best, lowest = points.copy(), np.full(points.shape[1], np.inf)
    for _ in range(_RPROP_STEPS):
        oracle.evaluations += points.shape[1]
        values, gradients = oracle.objective.evaluate_batch(lower + width * points)
        np.copyto(best, points, where=values < lowest)
        lowest = np.fmin(lowest, values)
        signs = np.subtract(gradients > 0, gradients < 0, dtype=float)  # 0 where it is undefined
        agreement = signs * previous_signs
        change = np.where(agreement < 0, _SHRINKAGE, np.where(agreement > 0, _GROWTH, 1))
        steps, previous_signs = np.minimum(steps * change, _LONGEST_STEP), signs
        points = np.where(np.isnan(values), best, (points - signs * steps).clip(0, 1))
    return best, lowest


def _clusters(points: Array, values: Array, most: int) -> list[tuple[int, int]]:
    """The lowest point of each of the best basins, and how many points share that basin."""
    left = np.argsort(values, kind="stable")
    clusters: list[tuple[int, int]] = []
    while len(left) and len(clusters) < most:
        lowest = int(left[0])
        near = abs(points[:, left] - points[:, [lowest]]).max(axis=0) < _SAME_BASIN
        clusters.append((lowest, int(near.sum())))
        left = left[~near]
    return clusters
