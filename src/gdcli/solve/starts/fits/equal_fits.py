"""Other points at which a model predicts the same, as when two of its terms trade places.

A move disturbs a fit. If the model can then be brought back to the fit's own predictions at
another point, that point is its twin.
"""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np

from gdcli.objectives.fit import FitObjective
from gdcli.objectives.stack import Stack
from gdcli.problem.space import Array, Flags, Indexes
from gdcli.solve.methods.stacked import Descent, scaled_curvatures
from gdcli.solve.starts.fits.preference import are_same, ranked
from gdcli.solve.starts.fits.structure import Structure

type Test = Callable[[Array], Flags]

_EQUAL = 1e-19  # of the predictions' sum of squares, which is ten digits
_DETERMINED = 1e-13  # the least eigenvalue of a scaled JᵀJ; below it, twins form a valley
_FEW_UNKNOWNS = 5  # with more, or with one, only whole terms trade places and signs turn
_JUMP = 100  # far enough to pass another rate
_PINNED_STEPS, _FREE_STEPS, _STUCK = 10, 40, 1e-4
_PILOTS = 4  # groups on which every move is tried
_NUMBER = re.compile(r"\d+")


class Choice(NamedTuple):
    preferred: Array  # a column for each group
    other: Array  # the next best that differs by more than signs, or NaN


class _Move(NamedTuple):
    sources: Indexes  # where each parameter takes its value from
    factors: Array

    @property
    def changes(self) -> Flags:
        return np.asarray((self.sources != np.arange(len(self.sources))) | (self.factors != 1))


class EqualFits:
    """For the fits at `points`, one for each group. `held` parameters do not change."""

    def __init__(self, stack: Stack, points: Array, held: Sequence[str] = ()) -> None:
        self._names, self._linear, self._points = stack.model.names, stack.model.linear, points
        self._stack = stack.matching(points)
        self._floors = _EQUAL * self._stack.data_squares()
        self._free = tuple(i for i, name in enumerate(self._names) if name not in held)
        self._unknown = [index for index in self._free if not self._linear[index]]
        self._structure = Structure(FitObjective(stack.model, stack.rows), {})
        # A wave has a twin at every alias, of which `canonical` has chosen already.
        self._roams = 1 < len(self._unknown) <= _FEW_UNKNOWNS and not self._structure.wave_angles

    def determined(self) -> Flags:
        products = self._stack.products(self._free, self._points, np.arange(len(self._stack)))
        scaled, _ = scaled_curvatures(products)
        return np.asarray(np.linalg.eigvalsh(scaled)[:, 0] > _DETERMINED)

    def choose(self, given: Mapping[str, float], allows: Test | None = None) -> Choice:
        """`allows` tells which points, a column each, are within the bounds and constraints."""
        groups = np.flatnonzero(self.determined()) if self._unknown else np.empty(0, int)
        choice = Choice(self._points.copy(), np.full(self._points.shape, np.nan))
        if not len(groups) or not (moves := list(self._moves())):
            return choice
        pilots = groups[:: 1 + len(groups) // _PILOTS] if len(groups) > _PILOTS else groups
        twins, is_direct = self._twins(moves, self._points[:, pilots], pilots)
        works = is_direct if is_direct.any() else ~np.isnan(twins[0])
        if not (moves := [move for move, ok in zip(moves, works.any(axis=0), strict=True) if ok]):
            return choice
        best = self._points[:, groups]
        pool = best[..., None]
        for _ in self._unknown:  # each round puts at least one more term in its place
            if len(pilots) < len(groups) or pool.shape[2] > 1:
                twins, _ = self._twins(moves, best, groups)
            pool = np.concatenate([pool, twins], axis=2)
            allowed = pool.copy()
            if allows:
                allowed[:, :, 1:][:, ~_each(allows, pool[:, :, 1:])] = np.nan
            order = ranked(allowed, self._names, self._linear, given)
            allowed = np.take_along_axis(allowed, order[None], axis=2)
            is_settled, best = are_same(best, allowed[..., 0]).all(), allowed[..., 0]
            if is_settled or len(moves) == 1:
                break
        differs = self._differ(abs(allowed), abs(best[..., None]))
        other = allowed[:, np.arange(len(groups)), differs.argmax(axis=1)]
        choice.preferred[:, groups] = best
        choice.other[:, groups] = np.where(differs.any(axis=1), other, np.nan)
        return choice

    def _differ(self, points: Array, others: Array) -> Flags:
        """A linear parameter may well be 0, so it is measured by the largest of them."""
        size = np.where(self._linear[:, None, None], others[self._linear].max(0, initial=0), 0)
        return np.asarray(
            ~are_same(points + size, others + size).all(axis=0) & ~np.isnan(points[0])
        )

    def _twins(self, moves: list[_Move], points: Array, groups: Indexes) -> tuple[Array, Flags]:
        """By parameter, group and move, with NaN for none; and which kept the move's values."""
        shape, lanes = (len(groups), len(moves)), groups.repeat(len(moves))
        moved = np.stack([m.factors[:, None] * points[m.sources] for m in moves], axis=2)
        pinned = np.tile(np.array([m.changes for m in moves]).T[list(self._free)], len(groups))
        floors, origins = self._floors[lanes], points.repeat(len(moves), axis=1)
        linear = tuple(index for index in self._free if self._linear[index])
        ends = Descent(self._stack.products, linear).solved(moved.reshape(-1, len(lanes)), lanes)
        descent = Descent(self._stack.products, self._free)
        if not self._roams:
            pinned[:] = ~self._linear[list(self._free), None]
        ends = descent.run(ends.points, lanes, _PINNED_STEPS, _STUCK, _STUCK * floors, pinned)
        is_direct = (ends.squares <= floors) & ~are_same(ends.points, origins)[self._unknown].all(0)
        if self._roams and not is_direct.reshape(shape).any(axis=1).all():
            ends = descent.run(ends.points, lanes, _FREE_STEPS, _STUCK, _STUCK * floors)
        is_new = ~are_same(ends.points, origins)[self._unknown].all(axis=0)
        is_twin = (ends.squares <= floors) & is_new
        twins = np.where(is_twin, ends.points, np.nan)
        return twins.reshape(-1, *shape), is_direct.reshape(shape)

    def _moves(self) -> Iterator[_Move]:
        places = np.arange(len(self._names))
        factors = (-1, _JUMP, 1 / _JUMP) if self._roams else (-1,)
        for index in () if self._structure.wave_angles else self._unknown:
            for factor in factors:
                yield _Move(places, np.where(places == index, factor, 1.0))
        for one, other in dict.fromkeys(self._counterparts()):
            sources = places.copy()
            sources[[*one, *other]] = [*other, *one]
            yield _Move(sources, np.ones(len(places)))

    def _counterparts(self) -> Iterator[tuple[tuple[int, ...], tuple[int, ...]]]:
        """Sets of parameters that might trade places: by term, by their number, or one for one."""
        graph, root, names = self._structure.graph, self._structure.root, self._names
        terms = (self._structure.names_under(term) for term, _ in graph.operands(root, "add"))
        by_term = [{i for i in self._unknown if names[i] in term} for term in terms]
        numbers = {index: _NUMBER.findall(names[index]) for index in self._unknown}
        by_number = {tuple(i for i in numbers if numbers[i] == n) for n in numbers.values() if n}
        singles = [{index} for index in self._unknown] if self._roams else []
        for sets in (by_term, [*map(set, sorted(by_number))], singles):
            for one, other in combinations(sets, 2):
                if len(one) == len(other) and one != other:
                    yield tuple(sorted(one - other)), tuple(sorted(other - one))


def _each(allows: Test, points: Array) -> Flags:
    return allows(points.reshape(len(points), -1)).reshape(points.shape[1:])
