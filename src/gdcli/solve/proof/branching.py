"""Branch and bound on one function: split the lowest boxes, and drop those that cannot win."""

import math

import numpy as np

from gdcli.formula.compiled import Formula
from gdcli.problem.space import EPSILON, TINY, Array, Flags
from gdcli.solve.proof.boxes import Boxes, Queue, joined
from gdcli.solve.proof.enclosure import Enclosure, Ranges, baumann_centre, mean_value_bound

# Boxes in a round: enough to hide the overhead of array operations, yet within the CPU's cache.
_FEWEST_BOXES, _MOST_BOXES = 128, 4_096
_DIVES = 2
_MOST_INTERVALS = 2_000_000  # that one evaluation may hold
_MOST_WAITING = 10_000_000  # boxes times variables, which take 24 bytes each
_NARROWEST = 4 * EPSILON  # of a variable's size


class BranchAndBound:
    def __init__(self, formula: Formula, lower: Array, upper: Array) -> None:
        self.function = Enclosure(formula)
        self.lower, self.upper = lower[:, None], upper[:, None]
        self.best, self.ceiling = lower / 2 + upper / 2, math.inf  # a point, and its value
        self._queue = Queue()
        self._stuck = math.inf  # the lowest bound of the boxes that cannot be split
        self._batch = max(1, min(_MOST_BOXES, _MOST_INTERVALS // self._length) // 2)
        bound = np.array([self.function.over_one(lower, upper).low])
        self._keep(Boxes(self.lower, self.upper, bound, self._widths(self.lower, self.upper)))

    @property
    def bound(self) -> float:
        return min(self._queue.lowest, self._stuck, self.ceiling)

    @property
    def open_gap(self) -> float:
        """The part of the gap that more rounds can narrow."""
        has_room = self._queue.size * len(self.lower) < _MOST_WAITING
        return max(0.0, self.ceiling - self._queue.lowest) if has_room else 0.0

    @property
    def work(self) -> int:
        return self.function.work

    @property
    def lead(self) -> Array | None:
        """A point that is worth a descent, though it is not known to be better than the best."""
        return None

    def offer(self, x: Array) -> None:
        """`x` must be feasible."""
        value = self.function.over_one(x, x)
        if not value.is_empty and value.high < self.ceiling:
            self.best, self.ceiling = x, value.high

    def refine(self, tolerance: float) -> None:
        """One round, on boxes that may hold a point lower than the best by over `tolerance`."""
        lowest = self._queue.lowest
        level = max(self.ceiling - tolerance, math.nextafter(lowest, math.inf))
        # The very lowest are cut much finer, which soon reaches the bottom of a narrow basin.
        boxes = self._queue.pop(_DIVES, level).bisected()
        while boxes.size < min(_FEWEST_BOXES, self._batch):
            boxes = boxes.bisected()
        if self._queue.lowest < level:
            boxes = joined([boxes, self._queue.pop(self._batch, level).bisected()])
        self._keep(self._examined(boxes))

    @property
    def _length(self) -> int:
        return self.function.formula.length

    def _examined(self, boxes: Boxes) -> Boxes:
        """The tests run from the cheapest to the dearest, each on what the last one left."""
        boxes = self._raised(boxes, self.function.values(boxes.low, boxes.high).low)
        if not boxes.size:
            return boxes
        slopes = self.function.slopes(*self._padded(boxes))
        boxes, may_hold_minimum = self._by_monotonicity(
            boxes, slopes, slopes.low >= 0, slopes.high <= 0
        )
        boxes = boxes._replace(smear=self._smear(boxes, slopes)).take(may_hold_minimum)
        slopes = slopes.take(may_hold_minimum)
        if not boxes.size:
            return boxes
        centre = baumann_centre(boxes.low, boxes.high, slopes)
        at_centre = self.function.values(centre, centre)
        self._record(centre, np.where(at_centre.is_continuous, at_centre.high, np.inf))
        behind, ahead = centre - boxes.low, boxes.high - centre
        return self._raised(boxes, mean_value_bound(at_centre, slopes, behind, ahead))

    def _record(self, points: Array, values: Array) -> None:
        if values.min() < self.ceiling:
            self.best, self.ceiling = points[:, values.argmin()], float(values.min())

    def _raised(self, boxes: Boxes, bound: Array) -> Boxes:
        bound = np.fmax(boxes.bound, bound)
        return boxes._replace(bound=bound).take(bound < self.ceiling)

    def _padded(self, boxes: Boxes) -> tuple[Array, Array]:
        """So that what holds in a box also holds just past its faces."""
        low, high = np.nextafter(boxes.low, -np.inf), np.nextafter(boxes.high, np.inf)
        return np.maximum(low, self.lower), np.minimum(high, self.upper)

    def _by_monotonicity(
        self, boxes: Boxes, slopes: Ranges, down: Flags, up: Flags
    ) -> tuple[Boxes, Flags]:
        """Where going `down` or `up` does no harm, the least is on a face. If it strictly falls
        there, that is no minimum unless it is a bound."""
        falls_past_low = down & (slopes.low > 0) & (boxes.low > self.lower)
        falls_past_high = up & (slopes.high < 0) & (boxes.high < self.upper)
        high = np.where(down, boxes.low, boxes.high)
        low = np.where(up, high, boxes.low)
        return boxes._replace(low=low, high=high), ~(falls_past_low | falls_past_high).any(axis=0)

    def _smear(self, boxes: Boxes, slopes: Ranges) -> Array:
        """Width times slope. Where that is unbounded, the width alone decides."""
        widths = self._widths(boxes.low, boxes.high)
        smear = np.maximum(-slopes.low, slopes.high) * (boxes.high - boxes.low)
        smear = np.where(widths > 0, smear + TINY, 0)
        is_bounded = np.isfinite(smear)
        return np.where(is_bounded.all(axis=0), smear, widths)

    def _widths(self, low: Array, high: Array) -> Array:
        """As shares of the bounds' widths, and 0 where doubles allow no more splitting."""
        span = self.upper - self.lower
        size = np.maximum(np.maximum(-low, high), EPSILON * np.minimum(span, 1))
        return np.where(high - low > _NARROWEST * size, (high - low) / span + TINY, 0)

    def _keep(self, boxes: Boxes) -> None:
        can_split = boxes.smear.any(axis=0)
        self._stuck = min(self._stuck, float(boxes.bound[~can_split].min(initial=np.inf)))
        self._queue.push(boxes.take(can_split))
