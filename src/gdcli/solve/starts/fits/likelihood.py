"""Start values for a typed likelihood: climb from the best of many draws, until the climbs agree.

Only a proper peak counts. Every mixture rises without limit where a width collapses on one row.
"""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import islice
from typing import NamedTuple

import numpy as np

from gdcli.models.formula import FormulaModel
from gdcli.objectives.fit import FitObjective
from gdcli.problem.box import Box, sides
from gdcli.problem.errors import InputError, listing
from gdcli.problem.oracle import Oracle
from gdcli.problem.parameters import Parameters
from gdcli.problem.problem import Problem
from gdcli.problem.space import Array, Flags, vector
from gdcli.solve.methods.least_squares import descended
from gdcli.solve.starts.fits.candidates import Candidates
from gdcli.solve.starts.fits.searches import Search
from gdcli.solve.starts.fits.structure import Structure
lazy from gdcli.models.levels import LevelModel

_ROWS_TO_RANK, _ROWS_TO_CLIMB = 200, 2_000
_POPULATION, _REDRAWS = 600, 60
_CLIMBS, _STEPS = 24, 150
_AGREEING, _CLIMBS_AMONG_PEAKS = 3, 12  # climbs that end a search, if all agree and if not
_SWEPT = 3  # one start in so many
_ACTS, _MANY = 0.05, 0.1  # a row's slope by the log of a parameter, and a share of the rows
_FIRST_RADIUS = 0.3  # in standard errors of one row: a longer step can lose a mixture's part
_SAME = 1e-6  # of the total log-likelihood
_COLLAPSED = 1e-9  # of a parameter: a standard error so small is that of a spike


class _Climb(NamedTuple):
    is_astray: bool  # it reached no proper peak
    value: float
    x: Array


def likelihood_search(
    problem: Problem[FitObjective], given: Mapping[str, float], seed: int
) -> Search:
    model = problem.objective.model
    if isinstance(model, FormulaModel):
        return _Climbing(problem, given, seed)
    assert isinstance(model, LevelModel)
    return _Pooling(problem, model, np.array([given.get(n, np.nan) for n in model.names]), seed)


class _Pooling(NamedTuple):
    """For a parameter by level: each starts from the fit of all the rows as one."""

    problem: Problem[FitObjective]
    model: LevelModel
    given: Array  # NaN where it is not
    seed: int

    def starts(self) -> list[Array]:
        model, fit, typed = self.model, self.problem.objective, self.model.typed
        # A level that is held, as a reference is, thereby holds its whole family.
        lower, upper = map(model.in_cells, sides(self.problem.box, len(self.given)))
        box = Box(lower.max(axis=1), np.maximum(upper.min(axis=1), lower.max(axis=1)))
        known = np.fmax.reduce(model.in_cells(self.given), axis=1)
        given = {n: x for n, x in zip(typed.names, known.tolist(), strict=True) if not np.isnan(x)}
        pooled = replace(fit, model=typed, rows=replace(fit.rows, inputs=fit.rows.inputs[:-1]))
        problem = Problem(Parameters(typed.names, as_array=True), pooled, box)
        (best,) = _Climbing(problem, given, self.seed).starts()
        cells = np.arange(model.places.shape[1])
        x = np.nan_to_num(model.from_cells(best[:, None].repeat(len(cells), axis=1), cells))
        return [vector(self.problem.clip(np.where(np.isnan(self.given), x, self.given)))]

    def canonical(self, x: Array) -> Array:
        return _unsigned(self.problem, x)


def _unsigned(problem: Problem[FitObjective], x: Array) -> Array:
    """With no minus sign that changes nothing, as on a width that is only squared."""
    fit = problem.objective
    for index in np.flatnonzero(x < 0):
        flipped = vector(problem.clip(np.where(np.arange(len(x)) == index, -x, x)))
        if np.allclose(fit.predictions(flipped), fit.predictions(x), _SAME):
            x = flipped
    return x


class _Climbing:
    """The parameters in `given` start at those values."""

    def __init__(
        self, problem: Problem[FitObjective], given: Mapping[str, float], seed: int
    ) -> None:
        self._problem, self._given, self._rng = problem, given, np.random.default_rng(seed)
        self._ranking = problem.objective.sampled(_ROWS_TO_RANK, seed)
        self._climbing = problem.on(problem.objective.sampled(_ROWS_TO_CLIMB, seed))
        self._structure = Structure(self._ranking, given, is_density=True)  # type: ignore[arg-type]
        self._candidates = Candidates(self._structure, self._ranking.rows.observed, self._rng)

    def starts(self) -> list[Array]:
        climbs: list[_Climb] = []
        for start in islice(self._promising(), _CLIMBS):
            climbs.append(self._climbed(start))
            if self._agree(climbs):
                break
        if not climbs:
            raise InputError(
                "No start values were found at which the likelihood is defined on every row. "
                f"Give --x0, or check its columns: {listing(self._structure.columns)}."
            )
        climbs.sort(key=lambda climb: climb[:2])
        whole = self._problem.objective
        return [next((c.x for c in climbs if np.isfinite(whole.value(c.x))), climbs[0].x)]

    def canonical(self, x: Array) -> Array:
        return _unsigned(self._problem.on(self._ranking), x)

    def _promising(self) -> Iterator[Array]:
        """The best draws. Some have each parameter in turn redrawn for the better."""
        points = self._drawn(_POPULATION)
        values = self._values(points)
        for rank, index in enumerate(np.lexsort([values, ~self._is_lively(points)])):
            x = points[:, index] if rank % _SWEPT else self._swept(points[:, index])
            if np.isfinite(self._climbing.objective.value(x)):
                yield x
            elif rank > _CLIMBS and not np.isfinite(values[index]):
                return

    def _swept(self, x: Array) -> Array:
        for index, values in enumerate(self._drawn(_REDRAWS)):
            points = np.repeat(x[:, None], _REDRAWS, axis=1)
            points[index, 1:] = values[1:]
            x = points[:, np.argmin(self._values(points))]
        return x

    def _drawn(self, count: int) -> Array:
        """In the data's units, but with some plain values, as shares, shapes and effects take."""
        names, rng = self._problem.names, self._rng
        sized = self._candidates.draw(count)
        plain = np.choose(rng.integers(4, size=sized.shape), [0, 0, 1, rng.random(sized.shape)])
        points = np.repeat([[self._given.get(name, 0.0)] for name in names], count, axis=1)
        is_plain = rng.random(sized.shape) < rng.random(count) ** 2
        points[np.isin(names, self._structure.unknown)] = np.where(is_plain, plain, sized)
        if not (box := self._problem.box):
            return points
        lower, upper = (vector(side)[:, None] for side in box)
        within = lower + (upper - lower) * rng.random(points.shape)
        mirrored = np.where(points <= lower, 2 * lower - points, 2 * upper - points)
        is_inside = ((lower < points) & (points < upper)) | np.isin(names, [*self._given])[:, None]
        return np.where(is_inside, points, np.where(np.isfinite(within), within, mirrored))

    def _values(self, points: Array) -> Array:
        rows = self._ranking.rows
        each = self._ranking.model.predict(points[:, :, None], rows.inputs)
        values = -rows.counted(each).sum(axis=1)
        return np.where(np.isfinite(values), values, np.inf)

    def _is_lively(self, points: Array) -> Flags:
        """Whether every parameter acts on many rows. In a mixture, the likeliest draws are
        otherwise those with one part that covers the data, and the others out of the way."""
        rows = self._ranking.rows
        each, *slopes = self._ranking.model.differentiate(points[:, :, None], rows.inputs)
        is_lively = np.isfinite(each).all(axis=1)
        for values, slope in zip(points, slopes, strict=True):
            acts = (abs(slope * values[:, None]) > _ACTS) | np.zeros_like(each, bool)
            is_lively &= (values == 0) | (acts.mean(axis=1) > _MANY)
        return np.asarray(is_lively)

    def _climbed(self, start: Array) -> _Climb:
        oracle, fit = Oracle.starting(self._climbing, start), self._climbing.objective
        here = oracle.sample(x := descended(oracle, start, _STEPS, _FIRST_RADIUS))
        linear, free = fit.linearize(x), ~np.asarray(oracle.held(here))
        is_peak = (
            linear.is_finite
            and linear.rank(free) == free.sum()
            and (fit.model.has_kinks or linear.full_step(free)[1] ** 2 * len(fit.rows) < _SAME)
            and (_COLLAPSED * abs(x) * linear.lengths < 1).all()
        )
        return _Climb(not is_peak, here.value * len(fit.rows), x)

    def _agree(self, climbs: list[_Climb]) -> bool:
        peaks = [climb.value for climb in climbs if not climb.is_astray]
        at_best = sum(value - min(peaks) < _SAME * (1 + abs(value)) for value in peaks)
        return at_best >= _AGREEING and (
            at_best == len(climbs) or len(climbs) >= _CLIMBS_AMONG_PEAKS
        )
