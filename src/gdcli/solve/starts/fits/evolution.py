"""An evolutionary search for a model's unknowns, with each generation's best refined locally."""

import numpy as np

from gdcli.problem.space import Array, Indexes
from gdcli.solve.starts.fits.candidates import Candidates
from gdcli.solve.starts.fits.projection import Fits, Projection
from gdcli.solve.starts.ranks import biased_ranks

_POPULATION = 500
_NEWCOMERS = _POPULATION // 3  # that are drawn whole even where there are parents to mutate
_TERM_WEIGHT = 3  # a whole term is redrawn so many times as often as any one unknown
_REFINED, _REFINED_BESIDE_MUTANTS = 16, 6  # newcomers
_DEEPEST_MUTANT = _POPULATION // 4  # by rank
_REFINING_STEPS = 25
_SURVIVORS = 4
_SAME_LOSS = 1e-4  # relative: two fits so alike are taken for one


class Evolution:
    """`template` is a column with the values of the given parameters, which every fit keeps."""

    def __init__(self, candidates: Candidates, template: Array, rng: np.random.Generator) -> None:
        self._candidates, self._template, self._rng = candidates, template, rng

    def next_generation(self, projection: Projection, parents: Fits) -> Fits:
        """Draw, mutate, select, refine, and keep the best of parents and offspring."""
        unknowns, newcomers = self._candidates.draw(_POPULATION), _POPULATION
        if parents and len(unknowns) > 1:
            mutants = self._mutants(parents.points[projection.unknown], unknowns)
            newcomers = _NEWCOMERS
            unknowns[:, newcomers:] = mutants[:, newcomers:]
        points = np.repeat(self._template, _POPULATION, axis=1)
        points[projection.unknown] = unknowns
        population = self._without_aliases(projection.solve(points), projection)
        selected = population.points[:, _selection(population.losses, newcomers)]
        offspring = self._without_aliases(projection.refine(selected, _REFINING_STEPS), projection)
        return survivors(parents.joined(offspring)) or parents

    def _mutants(self, parents: Array, drawn: Array) -> Array:
        """Each keeps most of a good fit, with one unknown or one term as it was newly drawn."""
        parts = list(np.eye(len(drawn), dtype=bool))
        if len(terms := self._candidates.structure.unknowns_by_term()) > 1:
            parts += terms * _TERM_WEIGHT
        inherited = parents[:, biased_ranks(self._rng, _POPULATION, parents.shape[1])]
        is_redrawn = np.column_stack(parts)[:, self._rng.integers(len(parts), size=_POPULATION)]
        return np.where(is_redrawn, drawn, inherited)

    def _without_aliases(self, fits: Fits, projection: Projection) -> Fits:
        is_aliased = self._candidates.aliased(fits.points[projection.unknown])
        return Fits(fits.points, np.where(is_aliased, np.inf, fits.losses))


def survivors(fits: Fits) -> Fits:
    """The best few that differ, best first."""
    order = np.argsort(fits.losses, kind="stable")
    order = order[np.isfinite(fits.losses[order])]
    losses = fits.losses[order]
    order = order[np.diff(losses, prepend=-np.inf) > _SAME_LOSS * losses][:_SURVIVORS]
    return Fits(fits.points[:, order], fits.losses[order])


def _selection(losses: Array, newcomers: int) -> Indexes:
    """Which of a population are worth refining. Its newcomers come first, and then its mutants."""
    best_newcomers = np.argsort(losses[:newcomers])
    if newcomers == len(losses):
        return best_newcomers[:_REFINED]
    # The best mutants are mostly their parents again, so some are taken from further down.
    ranks = np.unique(np.geomspace(1, _DEEPEST_MUTANT, _REFINED).astype(int)) - 1
    mutants = newcomers + np.argsort(losses[newcomers:])[ranks]
    return np.append(best_newcomers[:_REFINED_BESIDE_MUTANTS], mutants)
