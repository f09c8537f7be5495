"""Random values for a model's unknowns, in the units that the data implies.

This is dimensional analysis, by numbers. The formula is walked from the top, and each part is asked
to come out at a plausible size: the whole like the data, a term like its neighbours, a function's
argument near 1, and a wave's angle with a slope near a peak of the data's spectrum.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from gdcli.problem.space import Array, Indexes
from gdcli.solve.starts.fits.spectrum import Spectrum
from gdcli.solve.starts.fits.structure import PERIODIC, Structure, Values

type Operands = list[tuple[int, int]]  # nodes, each with its sign in a sum or power in a product

_MAX_DEPTH = 50  # far below Python's limit on recursion
_COMPARISONS = ("abs", "min", "max", "hypot")  # which matter where their arguments are alike
_POSITIVE = 0.7  # how often a value is, since people write their models so

# How far a guess may be off: standard deviations, in decades.
_UNREACHED = 1.5  # a parameter that the walk never came to
_UNCONSTRAINED = 1.0  # one of which no size was asked
_BESIDE_TERMS = 0.6  # a term, from its neighbours
_AS_ASKED = 0.4  # a parameter, from the size that was asked of it
_EXPONENT = 0.2
_GROWTH_BASE = 0.1  # the b of b^x, from 1

_TYPICAL_EXPONENT = 1.5  # between a root and a cube, with its spread
_ARGUMENT_DECADES = (
    -0.8,
    2.2,
)  # mostly above 1, since a peak or a decay fills only part of the data
_OFFSET_KINDS = (0.64, 0.1, 0.1, 0.16)  # how often: amid the data, below, above, or just as large
_MARGIN_DECADES = (-1, 1.3)  # of the data's range, for an offset outside it
_DEEPEST_MODULATION = 6  # radians
_ROWS_FOR_RANGE = 8
_BY_LEVEL = 0.5  # how often a factor is sized by the data's level, and not by its variation


class _Target(NamedTuple):
    """What a part of the formula should come to, for each candidate."""

    size: Array | None  # None where anything will do
    is_slope: bool = False  # it is the part's slope along the data that should have this size


_ANY = _Target(None)


class MagnitudeDraw:
    """One batch of candidates. Each is matched to the data at the random rows that `rows` gives."""

    def __init__(
        self,
        structure: Structure,
        spectrum: Spectrum,
        rows: Callable[[], Indexes],
        rng: np.random.Generator,
        count: int,
    ) -> None:
        self._structure, self._graph, self._spectrum = structure, structure.graph, spectrum
        self._rows, self._rng, self._count = rows, rng, count
        self._values: dict[str, float | Array] = dict(structure.constants)
        self._values |= dict.fromkeys(structure.linear, 1.0)
        self._depth = 0

    def matching(self, observed: Array) -> Array:
        """A row for each unknown, and a column for each candidate."""
        for node in self._structure.sized_first:
            self._match(node, _ANY)
        self._match(self._structure.root, _Target(abs(observed[self._rows()])))
        unknowns = np.empty((len(self._structure.unknown), self._count))
        for row, name in zip(unknowns, self._structure.unknown, strict=True):
            row[:] = self._values.get(name, self._signs() * self._log_normal(_UNREACHED))
        return np.where(np.isfinite(unknowns), unknowns, 1.0)

    def for_term(self, term: int, known: Values) -> dict[str, float | Array]:
        """Values by name, with those of one term drawn that are not `known`."""
        self._values |= known
        self._match(term, _ANY)
        for name in self._structure.names_under(term):
            if name in self._structure.unknown and name not in self._values:
                self._values[name] = self._signs() * self._log_normal(_UNREACHED)
        return self._values

    def _match(self, node: int, target: _Target) -> None:
        """Draw the unknowns under `node` so that it comes out near the target."""
        if self._is_known(node) or self._depth > _MAX_DEPTH:
            return
        operation, arguments, label = self._graph.nodes[node]
        self._depth += 1
        if operation == "name":
            self._values[label] = self._parameter(target)
        elif operation in ("add", "sub", "neg"):
            self._match_sum(self._graph.operands(node, "add"), target)
        elif operation in ("mul", "div"):
            self._match_product(self._graph.operands(node, "mul"), target)
        elif operation == "pow":
            self._match_power(arguments[0], arguments[1], target.size)
        elif operation in PERIODIC and arguments[0] in self._structure.wave_angles:
            self._match_wave(arguments[0])
        elif operation in _COMPARISONS:
            difference = [(part, -1 if place % 2 else 1) for place, part in enumerate(arguments)]
            self._match_sum(difference, target)
        elif operation == "sqrt" and target.size is not None:
            self._match(arguments[0], _Target(target.size**2))
        else:
            for argument in arguments:
                self._match(argument, _Target(self._argument_size()))
        self._depth -= 1

    def _parameter(self, target: _Target) -> Array:
        if target.size is None:
            return self._log_normal(_UNCONSTRAINED) * self._signs()
        if target.is_slope:  # a frequency must be hit closely
            return target.size
        return target.size * self._log_normal(_AS_ASKED) * self._signs()

    def _match_wave(self, angle: int) -> None:
        if modulations := self._structure.modulations(angle):
            frequencies, spacings = self._spectrum.draw_modulated(self._count, self._rng)
            self._match(modulations[0], _Target(spacings, is_slope=True))
        else:
            frequencies = self._spectrum.draw(self._count, self._rng)
        self._match(angle, _Target(frequencies, is_slope=True))

    def _match_power(self, base: int, exponent: int, size: Array | None) -> None:
        if self._has_data(exponent):
            self._match(exponent, _Target(self._argument_size()))
            self._match(base, _Target(self._log_normal(_GROWTH_BASE)))
            return
        self._match(exponent, _Target(_TYPICAL_EXPONENT * self._log_normal(_EXPONENT)))
        if size is not None:
            size = size ** (1 / self._evaluate(exponent, self._rows()))
        self._match(base, _Target(size))

    def _match_sum(self, terms: Operands, target: _Target) -> None:
        """Terms with data in them come first, and the later ones are sized by them."""
        has_linear = any(self._has_linear(term) for term, _ in terms)
        for term, sign in sorted(terms, key=lambda operand: not self._has_data(operand[0])):
            if self._is_known(term):
                continue
            if target.is_slope and not self._has_data(term):
                phases = self._rng.uniform(-np.pi, np.pi, self._count)
                self._match(term, _Target(phases, is_slope=True))
            elif target.is_slope and self._structure.modulations(term):
                self._match_modulation(term)
            elif target.is_slope or has_linear or not (neighbours := self._known_terms(terms)):
                self._match(term, target)
            else:
                self._match_neighbours(term, sign, neighbours)

    def _match_modulation(self, term: int) -> None:
        """As b*sin(v*x) in an angle, which it turns by some radians either way."""
        depths = self._rng.uniform(-_DEEPEST_MODULATION, _DEEPEST_MODULATION, self._count)
        factors = self._graph.operands(term, "mul")
        for factor, _ in factors:
            self._match(factor, _ANY if self._has_data(factor) else _Target(depths, is_slope=True))

    def _match_neighbours(self, term: int, sign: int, neighbours: Operands) -> None:
        operation, _, label = self._graph.nodes[term]
        if operation == "name" and any(self._has_data(other) for other, _ in neighbours):
            self._values[label] = sign * self._offset(neighbours)
        else:
            size = abs(self._sum(neighbours)) * self._log_normal(_BESIDE_TERMS)
            self._match(term, _Target(size))

    def _offset(self, terms: Operands) -> Array:
        """What to add to some data, as in x - centre, log(x - onset) or x + half_saturation."""
        samples = np.array([self._sum(terms) for _ in range(_ROWS_FOR_RANGE)])
        typical, low, high = samples[0], samples.min(axis=0), samples.max(axis=0)
        margin = (high - low) * 10 ** self._rng.uniform(*_MARGIN_DECADES, self._count)
        kinds = [-typical, margin - low, -high - margin, typical * self._log_normal(_BESIDE_TERMS)]
        offsets: Array = np.choose(
            self._rng.choice(len(kinds), self._count, p=_OFFSET_KINDS), kinds
        )
        return offsets

    def _match_product(self, factors: Operands, target: _Target) -> None:
        """Factors with data in them come first, and the last one makes up the size."""
        unknown = [factor for factor, _ in factors if not self._is_known(factor)]
        *earlier, last = sorted(unknown, key=lambda factor: not self._has_data(factor))
        if target.size is not None and any(self._share_names(last, other) for other in earlier):
            self._match(last, _Target(target.size))  # a height that also shapes, as in Gompertz's
        for factor in earlier:
            self._match(factor, _ANY)
        others = [(factor, power) for factor, power in factors if factor != last]
        power = sum(power for factor, power in factors if factor == last)
        if target.size is None or not power or any(self._has_linear(other) for other, _ in others):
            self._match(last, _ANY)
        else:
            missing = target.size / self._product_size(others, target.is_slope)
            self._match(last, target._replace(size=missing ** (1 / power)))

    def _product_size(self, factors: Operands, as_slope: bool) -> Array:
        """Its level at a random row, or its change or slope from there to another."""
        rows, other_rows = self._rows(), self._rows()
        here, there = self._product(factors, rows), self._product(factors, other_rows)
        if not any(self._has_data(factor) for factor, _ in factors):
            return abs(here)
        by_level = self._rng.random(self._count) < _BY_LEVEL
        if as_slope:
            axis = self._structure.axis
            return abs(here - there) / abs(axis[rows] - axis[other_rows])
        return np.where(by_level, abs(here), abs(here - there))

    def _known_terms(self, terms: Operands) -> Operands:
        """Those that have a size to go by, which a 0 has not."""
        constants = self._graph.constants
        return [(t, sign) for t, sign in terms if self._is_known(t) and constants.get(t) != 0]

    def _is_known(self, node: int) -> bool:
        names, columns = self._structure.names_under(node), self._structure.columns
        return all(name in self._values or name in columns for name in names)

    def _has_data(self, node: int) -> bool:
        return node in self._structure.nodes_with_data

    def _has_linear(self, node: int) -> bool:
        return node in self._structure.nodes_with_linear

    def _share_names(self, one: int, other: int) -> bool:
        names_under = self._structure.names_under
        return not set(names_under(one)).isdisjoint(names_under(other))

    def _evaluate(self, node: int, rows: Indexes) -> Array:
        return self._structure.evaluate(node, self._values, rows)

    def _sum(self, terms: Operands) -> Array:
        """At a random row for each candidate."""
        rows = self._rows()
        return sum((sign * self._evaluate(t, rows) for t, sign in terms), np.zeros(self._count))

    def _product(self, factors: Operands, rows: Indexes) -> Array:
        return np.asarray(math.prod(self._evaluate(f, rows) ** power for f, power in factors))

    def _signs(self) -> Array:
        return np.where(self._rng.random(self._count) < _POSITIVE, 1.0, -1.0)

    def _log_normal(self, decades: float) -> Array:
        return 10 ** self._rng.normal(0, decades, self._count)

    def _argument_size(self) -> Array:
        return 10 ** self._rng.uniform(*_ARGUMENT_DECADES, self._count)
