"""Settings as points of the unit cube: a column for each number, and one for each level."""

from collections.abc import Iterable, Iterator
from itertools import accumulate, pairwise, product

import numpy as np

from gdcli.problem.space import Array, Indexes
from gdcli.tuning.parameters import Domain, Setting

_LEVEL = 0.35  # the height of a level's column, which puts two levels half a span apart
_CELL = 2.0**-27  # about √ε: points that are nearer than this count as one


class Cube:
    def __init__(self, domain: Domain) -> None:
        self.numbers, self.choices = numbers, choices = domain
        self.size = len(numbers) + len(choices)
        edges = list(accumulate((len(c.levels) for c in choices), initial=len(numbers)))
        self.blocks = [slice(*pair) for pair in pairwise(edges)]  # each choice's columns
        self.width = edges[-1]
        self.is_number = np.arange(self.width) < len(numbers)
        self.is_continuous = self.is_number.copy()
        self.is_continuous[: len(numbers)] = [not p.integer for p in numbers]
        self._low = np.array([p.coordinate(p.low) for p in numbers])
        self._span = np.array([p.coordinate(p.high) for p in numbers]) - self._low

    def point(self, setting: Setting) -> Array:
        coordinates = [p.coordinate(float(setting[p.name])) for p in self.numbers]
        levels = [[_LEVEL * (k == setting[c.name]) for k in c.levels] for c in self.choices]
        return np.concatenate([(coordinates - self._low) / self._span, *levels])

    def setting(self, point: Array) -> Setting:
        setting: Setting = {}
        for p, at in zip(self.numbers, point, strict=False):
            setting[p.name] = p.at(float(at))
        for choice, block in zip(self.choices, self.blocks, strict=True):
            setting[choice.name] = list(choice.levels)[np.argmax(point[block])]
        return setting

    def snapped(self, points: Array) -> Array:
        """The nearest points that can be run."""
        points = points.clip(0, 1)
        for column, p in enumerate(self.numbers):
            if p.integer:
                at = self._low[column] + self._span[column] * points[:, column]
                whole = np.log(np.round(np.exp(at))) if p.log else np.round(at)
                points[:, column] = (whole - self._low[column]) / self._span[column]
        for block in self.blocks:
            levels = points[:, block]
            points[:, block] = _LEVEL * np.eye(levels.shape[1])[levels.argmax(axis=1)]
        return points

    def scattered(self, count: int, rng: np.random.Generator) -> Array:
        """A Latin hypercube, in which the levels of each choice take turns."""
        strata = rng.permuted(np.tile(np.arange(count), (self.width, 1)), axis=1).T
        points = (strata + rng.random(strata.shape)) / count
        for block in self.blocks:
            levels = rng.permutation(np.eye(block.stop - block.start))
            points[:, block] = levels[strata[:, block.start] % len(levels)]
        return self.snapped(points)

    def neighbours(self, point: Array) -> Array:
        """With one whole number moved by one, or one choice changed."""
        setting = self.setting(point)
        changes: list[Setting] = [{c.name: level} for c in self.choices for level in c.levels]
        for p in self.numbers:
            if p.integer:
                here = float(setting[p.name])
                changes += [{p.name: max(here - 1, p.low)}, {p.name: min(here + 1, p.high)}]
        return np.array([point, *(self.point(setting | change) for change in changes)])

    def around(self, points: Array, spread: Array | float, rng: np.random.Generator) -> Array:
        return self.snapped(points + spread * self.is_number * rng.normal(size=points.shape))

    def twin(self, point: Array, rng: np.random.Generator) -> Array:
        """Another point of the same cell, where a parameter is continuous."""
        column = np.argmin(np.where(self.is_continuous, abs(point - 0.5), np.inf))
        twin = point.copy()
        if self.is_continuous[column]:
            shift = rng.uniform(0.1, 0.4) * (1 if point[column] < 1 - _CELL else -1)
            twin[column] = (np.rint(point[column] / _CELL) + shift) * _CELL
        return twin if cells(self.point(self.setting(twin))) == cells(point) else point

    def grid(self) -> Iterator[Array]:
        """Every point, if no parameter is continuous."""
        axes: dict[str, Iterable[float | str]] = {c.name: c.levels for c in self.choices}
        axes |= {p.name: range(int(p.low), int(p.high) + 1) for p in self.numbers}
        for values in product(*axes.values()):
            yield self.point(dict(zip(axes, values, strict=True)))


def cells(points: Array) -> list[bytes]:
    return [row.tobytes() for row in np.rint(np.atleast_2d(points) / _CELL).astype(int)]


def squared_distances(points: Array, centre: Array) -> Array:
    offsets = points - centre
    return np.asarray(np.einsum("ij,ij->i", offsets, offsets))


def nearest(points: Array, centre: Array, count: int) -> Indexes:
    return np.argsort(squared_distances(points, centre))[:count]
