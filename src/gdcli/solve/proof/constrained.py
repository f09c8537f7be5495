"""Branch and bound within constraints."""

from typing import override

import numpy as np

from gdcli.formula.compiled import Formula
from gdcli.problem.space import TINY, Array
from gdcli.solve.proof.boxes import Boxes
from gdcli.solve.proof.branching import BranchAndBound
from gdcli.solve.proof.enclosure import Ranges, mean_value_bound
from gdcli.solve.proof.region import Region, RowRanges, lagrangian


class ConstrainedBranchAndBound(BranchAndBound):
    def __init__(self, formula: Formula, lower: Array, upper: Array, region: Region) -> None:
        self._region = region
        super().__init__(formula, lower, upper)

    @property
    @override
    def work(self) -> int:
        return super().work + self._region.work

    @property
    @override
    def lead(self) -> Array | None:
        """No box's middle meets an equality, so only a descent can find a better point."""
        return self._queue.lowest_middle if self._queue.size else None

    @property
    @override
    def _length(self) -> int:
        return super()._length + self._region.length

    @override
    def _examined(self, boxes: Boxes) -> Boxes:
        boxes = self._raised(boxes, self.function.values(boxes.low, boxes.high).low)
        values = self._region.values(*self._padded(boxes))
        may_hold = self._region.may_hold(values)
        boxes, values = boxes.take(may_hold), values.take(may_hold)
        if not boxes.size:
            return boxes
        slopes = self.function.slopes(*self._padded(boxes))
        rows = self._region.with_slopes(values, *self._padded(boxes))
        can_lower, can_raise = rows.allow()
        down, up = can_lower & (slopes.low >= 0), can_raise & (slopes.high <= 0)
        boxes, kept = self._by_monotonicity(boxes, slopes, down, up)
        boxes = boxes._replace(smear=self._joint_smear(boxes, slopes, rows)).take(kept)
        return self._by_duality(boxes, slopes.take(kept), rows.take(kept)) if boxes.size else boxes

    def _by_duality(self, boxes: Boxes, slopes: Ranges, rows: RowRanges) -> Boxes:
        middle = boxes.middle
        value = self.function.values(middle, middle)
        rows = rows._replace(values=self._region.values(middle, middle))
        is_feasible = self._region.holds(rows.values) & value.is_continuous
        self._record(middle, np.where(is_feasible, value.high, np.inf))
        behind, ahead = middle - boxes.low, boxes.high - middle
        value, slopes = lagrangian(value, slopes, rows, ahead)
        return self._raised(boxes, mean_value_bound(value, slopes, behind, ahead))

    def _joint_smear(self, boxes: Boxes, slopes: Ranges, rows: RowRanges) -> Array:
        """The objective and each row that may bind have one vote, to share among the variables."""
        voters = [slopes, *map(Ranges, *rows.slopes, strict=True)]
        smears = np.stack([self._smear(boxes, one) for one in voters])
        shares = smears / (smears.sum(axis=1, keepdims=True) + TINY)
        votes = shares[0] + (shares[1:] * rows.may_bind[:, None]).sum(axis=0)
        joint: Array = np.where(smears[0] > 0, votes + TINY, 0)
        return joint
