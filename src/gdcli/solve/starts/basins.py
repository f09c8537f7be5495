"""Global search: many descents at once, from random starts and by hops from the best so far."""

from typing import NamedTuple

import numpy as np

from gdcli.objectives.formula import TypedObjective
from gdcli.problem.oracle import Oracle
from gdcli.solve.trace import Observer

_BATCH = 256
_ELITE = 8
_MAX_ROUNDS = 200
_SAME_BASIN = 0.02  # of the bounds' width, in every variable


class Basin(NamedTuple):
    x: list[float]
    hits: int


class Survey(NamedTuple):
    basins: list[Basin]  # best first
    descents: int
    interrupted: bool


def survey(oracle: Oracle[TypedObjective], seed: int, most: int, observer: Observer) -> Survey:
    """Works in the unit cube, with one point to a column."""
    assert oracle.box
    rng, size = np.random.default_rng(seed), len(oracle.problem.names)
    lower, upper = (np.reshape(side, (size, 1)) for side in oracle.box)
    ends, values = np.empty((size, 0)), np.empty(0)
    record, idle, stopped = np.inf, 0, False
    rounds = max(4, min(_MAX_ROUNDS, 20_000 // oracle.objective.cost))
    try:
        for done in range(rounds):
            starts = rng.random((size, _BATCH))
            if len(values):
                elite = ends[:, [index for index, _ in _cluster(ends, values, _ELITE)]]
                starts[:, _BATCH // 3 :] = _hops(elite, _BATCH - _BATCH // 3, rng)
            with np.errstate(all="ignore"):
                found, reached = _descend(oracle, starts, lower, upper - lower)
            found[(upper == lower).ravel()] = 0  # equal bounds leave nothing to tell apart
            valid = reached < np.inf
            ends, values = np.hstack([ends, found[:, valid]]), np.append(values, reached[valid])
            lowest = values.min(initial=np.inf)
            margin = 1e-4 * (np.median(values) - lowest) if np.isfinite(lowest) else 0
            record, idle = (lowest, 0) if lowest < record - margin else (record, idle + 1)
            if observer.progress:
                observer.progress(done + 1, rounds)
            if idle >= 3 + min(size, 20) // 2:
                break
    except KeyboardInterrupt:
        if not len(values):
            raise
        stopped = True
    points = (lower + (upper - lower) * ends).clip(lower, upper)
    basins = [Basin(points[:, i].tolist(), hits) for i, hits in _cluster(ends, values, most)]
    return Survey(basins, len(values), stopped)


def _descend(
    oracle: Oracle[TypedObjective], points: np.ndarray, lower: np.ndarray, width: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Rprop, which reads only the gradient's signs, so that no scale matters to it."""
    steps, before = np.full_like(points, 0.004), np.zeros_like(points)
    best, lowest = points.copy(), np.full(points.shape[1], np.inf)
    for _ in range(40):
        oracle.evaluations += points.shape[1]
        values, gradients = oracle.objective.evaluate_batch(lower + width * points)
        np.copyto(best, points, where=values < lowest)
        lowest = np.fmin(lowest, values)
        signs = (gradients > 0) * 1.0 - (gradients < 0)
        agree = signs * before
        steps = np.minimum(steps * np.where(agree < 0, 0.4, 1 + 0.3 * agree), 0.1)
        before = signs
        points = np.where(np.isnan(values), best, (points - signs * steps).clip(0, 1))
    return best, lowest


def _hops(elite: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
    """Jumps of every length from the best basins, in one variable, a few, or all."""
    size = len(elite)
    origins = elite[:, (rng.random(count) ** 3 * elite.shape[1]).astype(int)]
    moved = rng.random((size, count)) < rng.choice([0, 1 / size, 1], count, p=[0.4, 0.3, 0.3])
    moved[rng.integers(size, size=count), np.arange(count)] = True
    jumps = rng.normal(size=(size, count)) * 10 ** rng.uniform(-1.7, -0.3, count)
    return np.asarray(1 - abs((origins + moved * jumps) % 2 - 1))  # reflected at the walls


def _cluster(points: np.ndarray, values: np.ndarray, most: int) -> list[tuple[int, int]]:
    """The lowest point of each of the best basins, and how many points share that basin."""
    left = np.argsort(values, kind="stable")
    clusters: list[tuple[int, int]] = []
    while len(left) and len(clusters) < most:
        near = abs(points[:, left] - points[:, left[:1]]).max(axis=0) < _SAME_BASIN
        clusters.append((int(left[0]), int(near.sum())))
        left = left[~near]
    return clusters
