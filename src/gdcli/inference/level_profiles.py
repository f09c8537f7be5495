"""Profile intervals for hundreds of levels, in time that grows only as their number.

A level's own parameters act on its rows alone. So each is profiled on those rows, while all the
others enter as a quadratic in the common parameters, which that one level hardly moves.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from gdcli.inference.linearity import MANY_PARAMETERS
from gdcli.inference.profile import Profile, profile
from gdcli.inference.tether import Limits, surface_of
from gdcli.models.derived import Derived
from gdcli.models.levels import LevelModel
from gdcli.objectives.fit import FitObjective
from gdcli.objectives.levels import LevelObjective
from gdcli.problem.box import Box, sides
from gdcli.problem.parameters import family_of
from gdcli.problem.rows import parted
from gdcli.problem.space import TINY, Array, Flags, Indexes

_NONE = -1
_FLAT = 1e-12  # an eigenvalue of a scaled curvature: the level leaves that direction open


def profile_levels(
    objective: FitObjective,
    centre: Array,
    variance: float,
    reach: float,
    box: Box | None,
    derived: Sequence[Derived],
    wanted: Flags,
) -> Profile:
    """For the one fit. A quantity that belongs to no one level is left at NaN."""
    levels = _Levels(objective, centre, box)
    found = Profile(np.full((1, len(wanted), 2), np.nan), np.full((1, len(centre)), np.nan))
    for alike, quantities, own in levels.alike(derived):
        asked = wanted[quantities] & (quantities != _NONE)
        ends, better = profile(
            partial(levels.surface, alike),
            levels.centres[alike],
            np.full(len(alike), variance),
            np.full(len(alike), reach),
            Limits(box and Box(*levels.sides[:, alike[0]])),
            own,
            asked,
        )
        found.ends[0, quantities[asked]] = ends[asked]
        for places, point in zip(levels.places[alike], better, strict=True):
            if np.isfinite(point).all():
                found.better[0] = centre
                found.better[0, places[places != _NONE]] = point[places != _NONE]
    return found


def is_crossed(model: LevelModel) -> bool:
    """Whether so many parameters act on several levels that no level is a small fit."""
    return bool(np.count_nonzero(np.bincount(_by_level(model)[1]) > 1) > MANY_PARAMETERS)


def _by_level(model: LevelModel) -> tuple[Indexes, Indexes, Indexes]:
    """Each cell's level in the family that has the most; and the pairs of a parameter and a level
    that it acts on."""
    widest = max(model.places, key=lambda row: len(np.unique(row)))
    level_of_cell = np.unique(widest, return_inverse=True)[1]
    count = len(np.unique(widest))
    acting, levels = np.divmod(np.unique(model.places * count + level_of_cell), count)
    is_fitted = acting < len(model.names)
    return level_of_cell, acting[is_fitted], levels[is_fitted]


class _Levels:
    """Of the family that has the most. Each is a small fit: the common parameters, then its own."""

    def __init__(self, objective: FitObjective, centre: Array, box: Box | None) -> None:
        model, self._centre = objective.model, centre
        assert isinstance(model, LevelModel)
        level_of_cell, acting, levels = _by_level(model)
        is_own = np.bincount(acting)[acting] == 1
        common = np.unique(acting[~is_own])
        own = [acting[is_own & (levels == level)] for level in range(level_of_cell.max() + 1)]
        self._common = len(common)
        self.places = np.full((len(own), len(common) + max(map(len, own))), _NONE)
        for row, places in zip(self.places, own, strict=True):
            row[: len(common) + len(places)] = np.append(common, places)
        self.centres = np.append(centre, 0)[self.places]
        ends = zip(sides(box, len(centre)), (-np.inf, np.inf), strict=True)
        self.sides = np.array([np.append(side, end)[self.places] for side, end in ends])
        self._fits = list(self._parted(objective, model, level_of_cell))
        self._pulls, self._stiffnesses = self._others()

    def alike(self, derived: Sequence[Derived]) -> Iterator[tuple[Indexes, Indexes, list[Derived]]]:
        """Levels with the same bounds and derived values; their quantities' numbers in the whole
        fit; and those values, as formulas of a level's parameters."""
        own = self._own_derived(derived)
        kinds: dict[object, list[int]] = defaultdict(list)
        for level, values in enumerate(own):
            kinds[self.sides[:, level].tobytes(), *values.values()].append(level)
        for levels in kinds.values():
            numbers = np.array([[*self.places[level], *own[level]] for level in levels])
            numbers[:, : self._common] = _NONE
            yield np.array(levels), numbers, list(own[levels[0]].values())

    def surface(self, levels: Indexes, points: Array, fits: Indexes) -> tuple[Array, Array, Array]:
        chosen = levels[fits]
        values, gradients, curvatures = self._own_rows(points, chosen)
        moves, stiffnesses = points - self.centres[chosen], self._stiffnesses[chosen]
        bends = np.matvec(stiffnesses, moves)
        values += np.vecdot(moves, self._pulls[chosen] + bends / 2)
        return values, gradients + self._pulls[chosen] + bends, curvatures + stiffnesses

    def _own_rows(self, points: Array, levels: Indexes) -> tuple[Array, Array, Array]:
        return surface_of([self._fits[level] for level in levels], points)

    def _parted(
        self, objective: FitObjective, model: LevelModel, level_of_cell: Indexes
    ) -> Iterator[FitObjective]:
        """They share one model, whose cells are the ways in which a level's parameters act."""
        size = self.places.shape[1]
        slots = np.arange(len(model.names) + len(model.held)) - len(model.names) + size
        slots[self.places[self.places != _NONE]] = np.nonzero(self.places != _NONE)[1]
        ways, way_of_cell = np.unique(slots[model.places], axis=1, return_inverse=True)
        small = LevelModel(model.typed, tuple(map(str, range(size))), model.held, ways)
        *inputs, cells = objective.rows.inputs
        rows = replace(objective.rows, inputs=(*inputs, way_of_cell.ravel()[cells.astype(int)]))
        levels = level_of_cell[cells.astype(int)]
        if isinstance(objective, LevelObjective):
            objective = FitObjective(small, rows, objective.loss)
        for part in parted(levels):
            yield replace(objective, model=small, rows=rows[part])

    def _others(self) -> tuple[Array, Array]:
        """For each level, the slope and curvature of all the others, whose own parameters follow
        the common ones. That is the sum of their Schur complements."""
        _, gradients, curvatures = self._own_rows(self.centres, np.arange(len(self.places)))
        common, own = slice(self._common), slice(self._common, None)
        is_free = (self.sides[0] < self.centres) & (self.centres < self.sides[1])
        units = (is_free / np.sqrt(abs(curvatures.diagonal(0, 1, 2)) + TINY))[:, own, None]
        inverse = np.linalg.pinv(curvatures[:, own, own] * units * units.mT, _FLAT, hermitian=True)
        cross = curvatures[:, own, common] * units
        shares = curvatures[:, common, common] - cross.mT @ inverse @ cross
        pulls, stiffnesses = np.zeros_like(gradients), np.zeros_like(curvatures)
        pulls[:, common] = gradients[:, common].sum(axis=0) - gradients[:, common]
        stiffnesses[:, common, common] = shares.sum(axis=0) - shares
        np.einsum("lii->li", stiffnesses)[self.places == _NONE] = 1
        return pulls, stiffnesses

    def _own_derived(self, derived: Sequence[Derived]) -> list[dict[int, Derived]]:
        """For each level, by their numbers. One formula stands for all that give its value."""
        found: list[dict[int, Derived]] = [{} for _ in self.places]
        homes = {place: (level, slot) for (level, slot), place in np.ndenumerate(self.places)}
        known: dict[tuple[object, ...], Derived] = {}
        for number, each in enumerate(derived, len(self._centre)):
            slots = [homes[place][1] for place in each.places]
            levels = {
                level for level, slot in map(homes.__getitem__, each.places) if slot >= self._common
            }
            if len(levels) == 1:
                level, moved = levels.pop(), replace(each, places=slots)
                first = known.setdefault((family_of(each.name), *slots), moved)
                x = self.centres[level, :, None]
                found[level][number] = first if np.array_equal(first(x), moved(x)) else moved
        return found
