"""Start values for each group of a stack: draw, refine the best, and repeat where they disagree."""

from collections.abc import Mapping

import numpy as np

from gdcli.objectives.fit import FitObjective
from gdcli.objectives.stack import Stack
from gdcli.problem.box import Box
from gdcli.problem.rows import Rows
from gdcli.problem.space import Array, Indexes
from gdcli.solve.methods.stacked import Descent, Descents
from gdcli.solve.starts.fits.magnitudes import MagnitudeDraw
from gdcli.solve.starts.fits.spectrum import Spectrum
from gdcli.solve.starts.fits.structure import Structure

_ROUNDS = 5
_DRAWN_PER_UNKNOWN, _MOST_DRAWN = 12, 500  # for each group, in a round
_DRAWN_PER_REFINED, _MOST_REFINED = 12, 16
_FREE_CELLS = 100_000  # candidates times rows, which cost no more than a round's overhead
_BORROWED = 0.25  # of the candidates of a later round are other groups' best points
_STEPS, _SETTLED = 40, 1e-7  # enough to rank fits, the best of which is finished later
_SAME = 1e-4  # of the sum of squares: so near the best, a descent has found the same fit
_EXACT = 1e-20  # of the data's sum of squares
_WITNESSES = 2  # descents that must agree on the best fit, or one for each unknown if that is more
_ALTERNATIONS = 2


class StackedSearch:
    """The parameters in `given` keep their values throughout."""

    def __init__(self, stack: Stack, box: Box | None, given: Mapping[str, float], seed: int):
        self._stack, self._box, self._rng = stack, box, np.random.default_rng(seed)
        inputs = tuple(column.ravel() for column in stack.rows.inputs)
        self._pooled = Rows(inputs, stack.rows.observed.ravel())
        self.structure = Structure(FitObjective(stack.model, self._pooled), given)
        self._template = np.array([[given.get(name, 0.0)] for name in stack.model.names])
        self._unknown = self._places(self.structure.unknown)
        self._linear = self._places(self.structure.linear)
        self._floors = _EXACT * stack.data_squares()

    def best(self) -> Descents:
        count = len(self._stack)
        groups, witnesses = np.arange(count), np.zeros(count, int)
        if not self._unknown:
            return self._with_linear(self._template.repeat(count, axis=1), groups)
        best = Descents(self._template.repeat(count, axis=1), np.full(count, np.inf), witnesses * 0)
        for done in range(_ROUNDS):
            found = self._round(groups, done, best.points[:, np.isfinite(best.squares)])
            lowest = np.minimum(found.squares.min(axis=1), best.squares[groups])
            level = lowest * (1 + _SAME) + self._floors[groups]
            witnesses[groups] *= best.squares[groups] <= level
            witnesses[groups] += (found.squares < level[:, None]).sum(axis=1)
            rows = np.flatnonzero(lowest < best.squares[groups])
            for kept, new in zip(best, found, strict=True):
                kept[..., groups[rows]] = new[..., rows, found.squares[rows].argmin(axis=1)]
            groups = np.flatnonzero(witnesses < max(_WITNESSES, len(self._unknown)))
            if not len(groups):
                break
        return best

    def _round(self, groups: Indexes, done: int, known: Array) -> Descents:
        """A row of descents for each group."""
        affordable = _FREE_CELLS // (len(groups) * len(self._stack.rows))
        drawn = min(max(_DRAWN_PER_UNKNOWN * len(self._unknown) * 2**done, affordable), _MOST_DRAWN)
        refined = min(max(drawn // _DRAWN_PER_REFINED, _WITNESSES), _MOST_REFINED)
        lanes = groups.repeat(drawn)
        points = self._drawn(lanes)
        if known.size:
            borrows = np.flatnonzero(self._rng.random(len(lanes)) < _BORROWED)
            points[:, borrows] = known[:, self._rng.integers(known.shape[1], size=len(borrows))]
        points, squares, _ = self._with_linear(points, lanes)
        ranks = np.argsort(squares.reshape(-1, drawn), axis=1)[:, :refined]
        chosen = (ranks + drawn * np.arange(len(groups))[:, None]).ravel()
        descent = Descent(self._stack.products, (*self._linear, *self._unknown), self._box)
        floors = self._floors[lanes[chosen]]
        found = descent.run(points[:, chosen], lanes[chosen], _STEPS, _SETTLED, floors)
        return Descents._make(part.reshape(*part.shape[:-1], -1, refined) for part in found)

    def _drawn(self, groups: Indexes) -> Array:
        """A candidate for each lane, in the magnitudes of its own group's rows."""
        sizes = self._stack.sizes[groups]

        def rows() -> Indexes:
            depths = (self._rng.random(len(groups)) * sizes).astype(int)
            return np.asarray(depths * len(self._stack) + groups)

        spectrum = Spectrum(
            self.structure.axis, self._pooled.observed, len(self.structure.wave_angles)
        )
        draw = MagnitudeDraw(self.structure, spectrum, rows, self._rng, len(groups))
        points = self._template.repeat(len(groups), axis=1)
        points[list(self._unknown)] = draw.matching(self._pooled.observed)
        return points

    def _with_linear(self, points: Array, groups: Indexes) -> Descents:
        """In c*(1-a*dip), the factor and the rest are solved for in turn."""
        plain = tuple(index for index in self._linear if self._stack.model.linear[index])
        inner = tuple(index for index in self._linear if index not in plain)
        for free in (plain, inner) * _ALTERNATIONS if inner else ():
            points = Descent(self._stack.products, free, self._box).solved(points, groups).points
        return Descent(self._stack.products, plain, self._box).solved(points, groups)

    def _places(self, names: list[str]) -> tuple[int, ...]:
        return tuple(map(self._stack.model.names.index, names))
