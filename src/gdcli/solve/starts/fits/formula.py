"""Start values for a fit: evolve them on a sample of the rows, then look at what that missed."""

from collections.abc import Mapping

import numpy as np

from gdcli.problem.box import Box
from gdcli.problem.errors import InputError
from gdcli.problem.space import Array, Indexes
from gdcli.solve.starts.fits.candidates import Candidates
from gdcli.solve.starts.fits.canonical import canonical
from gdcli.solve.starts.fits.evolution import Evolution, survivors
from gdcli.solve.starts.fits.misfit import leaves_only_noise, worst_stretch
from gdcli.solve.starts.fits.projection import Fits, Projection
from gdcli.solve.starts.fits.structure import FormulaFit, Structure
from gdcli.solve.starts.fits.terms import Term, separate_terms
lazy from gdcli.solve.starts.fits.pursuit import Pursuit

# Rows in a sample:
_ROWS = 320  # at first, which shows the shape of most curves
_ROWS_WHEN_HARD = 3 * _ROWS
_ROWS_TO_CONFIRM = 10 * _ROWS  # for the few survivors
_ROWS_WHEN_LINEAR = 20_000  # where one solve is all there is to do
_ROWS_PER_TERM, _ROWS_PER_UNKNOWN = 200, 20  # where these are many
_ADAPTING_STEPS, _CONFIRMING_STEPS = 10, 8  # to carry a fit over to another sample

_GENERATIONS, _HARD_AFTER = 24, 4
_MOST_EVOLVED = 8  # terms: a search of more, all at once, is slow and seldom gains
_DISTINCT = 0.01  # the least singular value of the scaled Jacobian
_CLEAR_GAIN = 1e-3  # of the loss
_RIVAL = 1.5  # times the best loss: such a fit may yet win on all the rows
# Generations with no gain that end a search:
_PATIENCE, _MOST_EXTRA_PATIENCE = 2, 6  # with one more for each unknown
_FEW_UNKNOWNS = 2  # up to here, one is enough if only noise is left; for more it takes two
_REPAIR_PATIENCE = 2  # a spare term can overfit the sample, which the next repair then mends


class StartSearch:
    """The parameters in `given` keep their values throughout."""

    def __init__(
        self, fit: FormulaFit, box: Box | None, given: Mapping[str, float], seed: int
    ) -> None:
        rng = np.random.default_rng(seed)
        self._fit, self._box, self._seed, self._given = fit, box, seed, given
        self._structure = Structure(fit, given)
        self._template = np.array([[given.get(name, 0.0)] for name in fit.model.names])
        self._candidates = Candidates(self._structure, fit.rows.observed, rng)
        self._evolution = Evolution(self._candidates, self._template, rng)
        self._required_rows: Indexes = np.empty(0, int)  # in every sample

    def starts(self) -> list[Array]:
        """The best few starts that differ, best first."""
        if not self._structure.unknown:
            return list(self._on_sample(_ROWS_WHEN_LINEAR).solve(self._template).points.T)
        terms = separate_terms(self._structure, self._fit.model.names, self._box)
        if not terms or (start := self._term_by_term(terms)) is None:
            return self._evolved()
        if len(terms) > _MOST_EVOLVED or self._is_convincing(start):
            return [start]
        return sorted([start, self._evolved()[0]], key=self._fit.value)

    def _is_convincing(self, x: Array) -> bool:
        """Terms that overlap much, as decays do, can fit the data well in a wrong way."""
        sample = self._fit.thinned
        linearization = sample.linearize(x)
        is_distinct = linearization.is_finite and linearization.modes()[0][-1] > _DISTINCT
        return bool(is_distinct) and leaves_only_noise(sample, x)

    def _evolved(self) -> list[Array]:
        fits = self._evolve(np.empty((len(self._template), 0)))
        if not fits:
            raise InputError("No start values were found at which the model is defined. Give --x0.")
        if len(self._fit.rows) <= _ROWS:
            return _rivals(fits)
        starts = _rivals(survivors(self._confirmed(fits.points)) or fits)
        repaired = self._repaired(starts[0])
        return starts if repaired is None else [repaired]

    def canonical(self, x: Array) -> Array:
        rows = max(_ROWS, _ROWS_PER_UNKNOWN * len(self._structure.unknown))
        return canonical(self._on_sample(rows).fit, self._box, self._candidates, x)

    def _term_by_term(self, terms: list[Term]) -> Array | None:
        """On a sample, and again with the rows of each feature that the sample skipped."""

        def pursuit(also: Indexes) -> Pursuit:
            sample = self._fit.sampled(size, self._seed, also)
            return Pursuit(sample, self._box, Structure(sample, self._given), terms, self._seed)

        size, required = max(_ROWS_TO_CONFIRM, _ROWS_PER_TERM * len(terms)), np.empty(0, int)
        start = pursuit(required).start(self._template[:, 0])
        if start is None or len(self._fit.rows) <= size:
            return start
        tries = [start]
        while len(tries) <= len(terms) and not self._has_stopped_gaining(tries):
            if not len(rows := worst_stretch(self._fit, tries[-1])):
                break
            tries.append(pursuit(required := np.union1d(required, rows)).improved(tries[-1]))
        return min(tries, key=self._fit.value)

    def _evolve(self, points: Array) -> Fits:
        """Generation after generation from these points, for as long as that gains."""
        projection = self._on_sample(_ROWS)
        fits, idle = _adapted(points, projection), 0
        for generation in range(_GENERATIONS):
            if generation == _HARD_AFTER:
                projection = self._on_sample(_ROWS_WHEN_HARD)
                fits = _adapted(fits.points, projection)
            record = fits.losses.min(initial=np.inf)
            fits = self._evolution.next_generation(projection, fits)
            if fits:
                idle = 0 if fits.losses[0] < record * (1 - _CLEAR_GAIN) else idle + 1
                if self._is_settled(idle, projection.fit, fits.points[:, 0]):
                    break
        return fits

    def _is_settled(self, idle: int, sample: FormulaFit, best: Array) -> bool:
        unknowns = len(self._structure.unknown)
        if idle >= _PATIENCE + min(unknowns, _MOST_EXTRA_PATIENCE):
            return True
        return idle >= (1 if unknowns <= _FEW_UNKNOWNS else 2) and leaves_only_noise(sample, best)

    def _repaired(self, start: Array) -> Array | None:
        """A better start, if the sample skipped a feature of the data that the model can fit."""
        tries = [start]
        for _ in self._structure.unknown:
            if self._has_stopped_gaining(tries):
                break
            rows = worst_stretch(self._fit, tries[-1])
            if not len(rows):
                break
            tries.append(self._evolved_to_fit(rows, tries[-1]))
        best = min(tries, key=self._fit.value) if len(tries) > 1 else start
        return None if best is start else best

    def _has_stopped_gaining(self, tries: list[Array]) -> bool:
        if len(tries) <= _REPAIR_PATIENCE:
            return False
        best = int(np.argmin([self._fit.value(x) for x in tries]))
        return best < len(tries) - _REPAIR_PATIENCE

    def _evolved_to_fit(self, rows: Indexes, start: Array) -> Array:
        """The best fit of a search that is sure to see these rows."""
        self._required_rows = np.union1d(self._required_rows, rows)
        self._candidates.focus_on(rows)
        fits = self._evolve(start[:, None])
        ends: list[Array] = list(self._confirmed(np.column_stack([start, fits.points])).points.T)
        return min(ends, key=self._fit.value)

    def _confirmed(self, points: Array) -> Fits:
        return self._on_sample(_ROWS_TO_CONFIRM).refine(points, _CONFIRMING_STEPS)

    def _on_sample(self, rows: int) -> Projection:
        sample = self._fit.sampled(rows, self._seed, self._required_rows)
        return Projection(sample, self._box, self._structure)


def _adapted(points: Array, projection: Projection) -> Fits:
    return projection.refine(points, _ADAPTING_STEPS) if points.size else Fits(points, np.empty(0))


def _rivals(fits: Fits) -> list[Array]:
    return list(fits.points.T[fits.losses <= _RIVAL * fits.losses[0]])
