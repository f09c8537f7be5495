"""One formula on many terms, which reads its inputs from slots and adds its values to others."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from gdcli.formula.compiled import Formula
from gdcli.formula.function import Function
from gdcli.problem.space import Array, Flags, Indexes

_BLOCK = 16_384  # terms at a time, so that a formula's steps stay in the processor's cache


@dataclass(frozen=True, eq=False)
class Stage:
    """The formula takes the slots in `reads`, its variables first, and then the rows of `data`."""

    formula: Formula
    reads: Indexes  # a row for each input, and a column for each term
    data: Array  # likewise
    writes: Indexes  # for each term, in rising order

    @cached_property
    def varying(self) -> Indexes:
        return self.reads[: len(self.formula.variables)]

    def run(self, function: Function, slots: Array) -> Array:
        """A row for each output. `slots` may have a row for each of several points."""
        if len(self.writes) == 1 and slots.ndim == 1:
            return np.array(function(*self.inputs(slots, 0)))[:, None]
        table = None
        for block, reads, data in self._blocks:
            outputs = function.on_arrays(*[slots.take(row, -1) for row in reads], *data)
            if table is None:
                table = np.empty((len(outputs), *slots.shape[:-1], len(self.writes)))
            for row, output in enumerate(outputs):
                table[row, ..., block] = output
        assert table is not None, "a stage has at least one term"
        return table

    def inputs(self, slots: Array, term: int) -> list[float]:
        return [*slots[self.reads[:, term]].tolist(), *self.data[:, term].tolist()]

    def store(self, terms: Array, slots: Array) -> None:
        """Adds each term to its slot."""
        if len(self._starts) < len(self.writes):
            terms = np.add.reduceat(terms, self._starts, axis=-1)
        slots[..., self._totals] += terms

    @cached_property
    def pairs(self) -> Indexes:
        """Two rows: the variables of each second derivative, on or above the diagonal."""
        if self.formula.curved_pairs is None:
            return np.array(np.triu_indices(len(self.varying)))
        return np.array(self.formula.curved_pairs, np.intp).reshape(-1, 2).T

    def second_derivatives(self, slots: Array) -> Array:
        """A row for each of `pairs`."""
        if self.formula.curved_pairs is not None:
            return self.run(self.formula.second_derivatives, slots)
        count = len(self.varying)
        directions = np.eye(count)[:, :, None]
        outputs = self.formula.hessian_product.on_arrays(
            *slots[self.reads], *self.data, *directions
        )
        hessians = np.array([np.broadcast_to(row, (count, len(self.writes))) for row in outputs])
        return np.asarray(hessians[self.pairs[0], self.pairs[1]])

    def part(self, kept: Flags) -> Stage:
        return Stage(self.formula, self.reads[:, kept], self.data[:, kept], self.writes[kept])

    def smoothed(self, widths: Array) -> Stage:
        """`widths` has a row for each kink."""
        return replace(self, formula=self.formula.smoothed, data=np.vstack([self.data, widths]))

    @cached_property
    def _blocks(self) -> list[tuple[slice, list[Indexes], list[Array]]]:
        blocks = (slice(start, start + _BLOCK) for start in range(0, len(self.writes), _BLOCK))
        return [(block, [*self.reads[:, block]], [*self.data[:, block]]) for block in blocks]

    @cached_property
    def _starts(self) -> Indexes:
        return np.flatnonzero(np.diff(self.writes, prepend=-1))

    @cached_property
    def _totals(self) -> Indexes | slice:
        first, last = int(self.writes[0]), int(self.writes[-1])
        is_run = last - first + 1 == len(self._starts)
        return slice(first, last + 1) if is_run else self.writes[self._starts]
