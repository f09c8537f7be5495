"""Stages joined by the chain rule: outputs, with their derivatives and their rounding errors."""

import math
import random
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from gdcli.formula.families.elimination import Elimination, Merge, check_size, weighted
from gdcli.formula.families.stage import Stage
from gdcli.problem.space import EPSILON, Array, Flags, Indexes
from gdcli.problem.sparse import Entries

_NUDGE = 1e-3  # of each variable's size: short enough for a kink's argument to be straight
_quiet = np.errstate(all="ignore")  # trial points overflow as a matter of course


@dataclass(frozen=True, eq=False)
class System:
    """Its slots hold the variables, then `constants`, then the sums that the stages add to."""

    variables: int
    constants: Array
    stages: list[Stage]
    degrees: Array  # of each slot, as a polynomial in the variables
    outputs: Indexes

    @cached_property
    def kinks(self) -> int:
        return sum(len(stage.formula.kinks) * len(stage.writes) for stage in self.stages)

    @property
    def has_kinks(self) -> bool:
        return self.kinks > 0

    @_quiet
    def values(self, x: Array) -> Array:
        """`x` may have a row for each of several points."""
        return self._slots(x)[..., self.outputs]

    @_quiet
    def gradient(self, x: Array, weights: Array) -> tuple[Array, Array]:
        """The outputs, and the gradient of their weighted sum. Also for several points."""
        slots, slopes = self._linearized(x)
        return slots[..., self.outputs], self._adjoints(slopes, weights)[..., : self.variables]

    @_quiet
    def jacobian(self, x: Array) -> Entries:
        of_outputs, elimination = self._jacobian_plan
        links = self._link_values(self._linearized(x)[1])
        values = elimination(links[of_outputs], links)
        shape = len(self.outputs), self.variables
        return Entries(elimination.rows, elimination.columns, values, shape)

    @_quiet
    def hessian(self, x: Array, weights: Array) -> Entries:
        """Of the weighted sum of the outputs."""
        slots, slopes = self._linearized(x)
        values = self._curvature_values(slots, slopes, weights)
        rows, columns = self._curvatures.rows, self._curvatures.columns
        if self._hessian_plan:
            links = self._link_values(slopes)
            for elimination in self._hessian_plan:
                values, rows, columns = (
                    elimination(values, links),
                    elimination.rows,
                    elimination.columns,
                )
        return Entries(rows, columns, values, (self.variables, self.variables))

    @_quiet
    def hessian_product(self, x: Array, weights: Array, direction: Array) -> Array:
        """It takes linear time even where a long sum makes the Hessian dense."""
        slots, slopes = self._linearized(x)
        moves = np.zeros_like(slots)
        moves[: self.variables] = direction
        for stage, slope in zip(self.stages, slopes, strict=True):
            stage.store(_passed_on(moves[stage.varying], slope), moves)
        values = self._curvature_values(slots, slopes, weights)
        product = np.zeros_like(slots)
        np.add.at(product, self._curvatures.rows, weighted(moves[self._curvatures.columns], values))
        return self._swept_back(slopes, product)[: self.variables]

    @_quiet
    def rounding(self, x: Array) -> Array:
        slots, slopes = self._linearized(x)
        errors = np.zeros_like(slots)
        for stage, slope in zip(self.stages, slopes, strict=True):
            inherited = _passed_on(errors[stage.varying], abs(slope))
            # A long sum is added pairwise, so its error grows as the logarithm of its length.
            additions = math.log2(np.bincount(stage.writes - stage.writes[0]).max())
            own = stage.run(stage.formula.rounding, slots)[0]
            sizes = abs(stage.run(stage.formula.value, slots)[0])
            stage.store(own + inherited + additions * sizes, errors)
        return EPSILON * errors[self.outputs]

    @_quiet
    def smoothed(self, x: Array, size: Array, width: float) -> System:
        """A kink's own scale is how far its argument moves when the variables move a little."""
        rng = random.Random(0)
        nudges = [_NUDGE * size * [rng.uniform(-1, 1) for _ in size] for _ in range(4)]
        slots = self._slots(x + np.array([np.zeros_like(x), *nudges]))

        def rounded(stage: Stage) -> Stage:
            gaps = stage.run(stage.formula.kink_gaps, slots)
            scales = np.fmax.reduce(abs(gaps[:, 1:] - gaps[:, :1]), axis=1) / _NUDGE
            return stage.smoothed(width * np.where(scales > 0, scales, 1.0))

        stages = [rounded(stage) if stage.formula.kinks else stage for stage in self.stages]
        return replace(self, stages=stages)

    @_quiet
    def restricted(self, x: Array, free: Flags) -> System:
        """In the `free` variables, with the others held at x. It has only the terms that move."""
        slots, moves = self._slots(x), np.zeros(len(self.degrees), bool)
        moves[: self.variables] = free
        stages, is_used = [], moves.copy()
        for stage in self.stages:
            kept = moves[stage.varying].any(axis=0)
            if kept.any():
                stages.append(stage.part(kept))
                moves[stage.writes[kept]] = is_used[stage.writes[kept]] = True
                is_used[stages[-1].reads] = True
        held = self._start(x)  # each sum begins with its terms that do not move
        for stage in self.stages:
            terms = stage.run(stage.formula.value, slots)[0]
            stage.store(np.where(moves[stage.varying].any(axis=0), 0.0, terms), held)
        is_used[self.outputs] = True
        is_used[: self.variables] &= ~free
        order = np.append(np.flatnonzero(free), np.flatnonzero(is_used))
        places, count = np.zeros(len(moves), np.intp), np.count_nonzero(free)
        places[order] = np.arange(len(order))
        stages = [replace(s, reads=places[s.reads], writes=places[s.writes]) for s in stages]
        degrees = np.where(moves, self.degrees, 0.0)[order]
        return System(int(count), held[order[count:]], stages, degrees, places[self.outputs])

    @_quiet
    def undefined_step(self, x: Array) -> str | None:
        """The step that leaves the first undefined output without a value."""
        slots = self._slots(x)
        suspects = self.outputs[np.isnan(slots[self.outputs])]
        step = None
        for stage in reversed(self.stages):
            terms = stage.run(stage.formula.value, slots)[0]
            failed = np.flatnonzero(np.isin(stage.writes, suspects) & np.isnan(terms))
            if len(failed):
                names = [*stage.formula.variables, *stage.formula.others]
                inputs = dict(zip(names, stage.inputs(slots, int(failed[0])), strict=True))
                if step := stage.formula.undefined_step(inputs):
                    break
                suspects = stage.reads[:, failed[0]]
        return step

    def underflows(self, x: Array) -> bool:
        with np.errstate(all="ignore"):
            slots = self._slots(x)
        return any(
            stage.formula.underflows(*slots[stage.reads], *stage.data) for stage in self.stages
        )

    def _start(self, x: Array) -> Array:
        slots = np.zeros((*x.shape[:-1], len(self.degrees)))
        slots[..., : self.variables] = x
        slots[..., self.variables : self.variables + len(self.constants)] = self.constants
        return slots

    def _slots(self, x: Array) -> Array:
        slots = self._start(x)
        for stage in self.stages:
            stage.store(stage.run(stage.formula.value, slots)[0], slots)
        return slots

    def _linearized(self, x: Array) -> tuple[Array, list[Array]]:
        """The slots, and each stage's slopes by its own variables."""
        for slots, slopes in self._latest:
            if x.ndim == 1 and slots[: self.variables].tobytes() == x.tobytes():
                return slots, slopes
        slots, slopes = self._start(x), []
        for stage in self.stages:
            table = stage.run(stage.formula.gradient, slots)
            stage.store(table[0], slots)
            slopes.append(table[1:])
        self._latest[:] = [(slots, slopes)] if x.ndim == 1 else []
        return slots, slopes

    @cached_property
    def _latest(self) -> list[tuple[Array, list[Array]]]:
        """Slopes, curvatures and rounding are mostly wanted at one point, one after the other."""
        return []

    @cached_property
    def _first_outer(self) -> int:
        """The first stage that reads a sum. Earlier ones pass slopes on to the variables alone."""
        is_sum = (np.arange(len(self.degrees)) >= self.variables) & (self.degrees > 0)
        is_outer = (is_sum[stage.varying].any() for stage in self.stages)
        return next((place for place, outer in enumerate(is_outer) if outer), len(self.stages))

    def _adjoints(self, slopes: list[Array], weights: Array, down_to: int = 0) -> Array:
        """The derivative of the outputs' weighted sum by each slot."""
        adjoints = np.zeros((*weights.shape[:-1], len(self.degrees)))
        adjoints[..., self.outputs] = weights
        return self._swept_back(slopes, adjoints, down_to)

    def _swept_back(self, slopes: list[Array], adjoints: Array, down_to: int = 0) -> Array:
        flat = adjoints.reshape(-1)  # one dimension is NumPy's fast case for adding in place
        for stage, slope in [*zip(self.stages, slopes, strict=True)][down_to:][::-1]:
            shares, places = weighted(adjoints.take(stage.writes, -1), slope), stage.varying
            if adjoints.ndim > 1:
                places = places[:, None] + np.arange(0, flat.size, len(self.degrees))[:, None]
            np.add.at(flat, places.ravel(), shares.ravel())
        return adjoints

    @cached_property
    def _links(self) -> Merge:
        own = np.arange(self.variables)
        rows = _joined([own, *(np.broadcast_to(s.writes, s.varying.shape) for s in self.stages)])
        columns = _joined([own, *(stage.varying for stage in self.stages)])
        return Merge(rows, columns, self.degrees[columns] > 0)

    def _link_values(self, slopes: list[Array]) -> Array:
        return self._links(_joined([np.ones(self.variables), *slopes]))

    @cached_property
    def _jacobian_plan(self) -> tuple[Indexes, Elimination]:
        output_of = np.full(len(self.degrees), -1)
        output_of[self.outputs] = np.arange(len(self.outputs))
        rows = output_of[self._links.rows]
        chosen = np.flatnonzero(rows >= 0)
        columns = self._links.columns[chosen]
        return chosen, Elimination(rows[chosen], columns, self._links, self.variables)

    @cached_property
    def _curved(self) -> list[tuple[Stage, Indexes]]:
        """The stages that have second derivatives, and which of those lie off the diagonal."""
        pairs = ((stage, stage.pairs) for stage in self.stages)
        return [(stage, np.flatnonzero(p[0] != p[1])) for stage, p in pairs if p.size]

    @cached_property
    def _curvatures(self) -> Merge:
        """The places of the stages' own second derivatives, by slot."""
        check_size(sum(stage.pairs.size * len(stage.writes) for stage, _ in self._curved))
        rows, columns = [np.empty(0, np.intp)], [np.empty(0, np.intp)]
        for stage, mirrored in self._curved:
            first, second = stage.reads[stage.pairs]
            rows += [first, second[mirrored]]
            columns += [second, first[mirrored]]
        row, column = _joined(rows), _joined(columns)
        return Merge(row, column, (self.degrees[row] > 0) & (self.degrees[column] > 0))

    def _curvature_values(self, slots: Array, slopes: list[Array], weights: Array) -> Array:
        adjoints, parts = self._adjoints(slopes, weights, self._first_outer), [np.empty(0)]
        for stage, mirrored in self._curved:
            values = weighted(adjoints[stage.writes], stage.second_derivatives(slots))
            parts += [values, values[mirrored]]
        return self._curvatures(_joined(parts))

    @cached_property
    def _hessian_plan(self) -> list[Elimination]:
        """Eliminates the columns and then, transposed, the rows. Empty if no sum is bent."""
        rows, columns = self._curvatures.rows, self._curvatures.columns
        if (columns < self.variables).all():
            return []
        first = Elimination(rows, columns, self._links, self.variables)
        return [first, Elimination(first.columns, first.rows, self._links, self.variables)]


def _passed_on(changes: Array, slopes: Array) -> Array:
    """How much each term changes with its inputs, leaving out those that cannot count."""
    return np.asarray(np.where(slopes == 0, 0.0, weighted(changes, slopes)).sum(axis=0))


def _joined[T: np.generic](arrays: Iterable[np.typing.NDArray[T]]) -> np.typing.NDArray[T]:
    return np.concatenate([array.ravel() for array in arrays])
