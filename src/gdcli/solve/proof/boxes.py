"""Many boxes at once, one to a column, and the queue in which they wait."""

import heapq
import math
from collections.abc import Sequence
from itertools import count
from typing import NamedTuple

import numpy as np

from gdcli.problem.space import Array, Flags, Indexes

_BUNDLE = 256  # boxes that wait together, so that the queue costs little for each


class Boxes(NamedTuple):
    low: Array
    high: Array
    bound: Array  # the function is at least this, throughout the box
    smear: Array  # how much each variable's width matters; 0 where it cannot be split

    @property
    def size(self) -> int:
        return len(self.bound)

    @property
    def middle(self) -> Array:
        return (self.low / 2 + self.high / 2).clip(self.low, self.high)

    def take(self, chosen: Flags | Indexes) -> Boxes:
        return Boxes(*(part[..., chosen] for part in self))

    def bisected(self) -> Boxes:
        """Each in two, across the variable that matters most."""
        cut = np.arange(len(self.low))[:, None] == self.smear.argmax(axis=0)
        middle, smear = self.middle, np.where(cut, self.smear / 2, self.smear)
        left = Boxes(self.low, np.where(cut, middle, self.high), self.bound, smear)
        right = Boxes(np.where(cut, middle, self.low), self.high, self.bound, smear)
        return joined([left, right])


def joined(groups: Sequence[Boxes]) -> Boxes:
    return Boxes(*(np.concatenate(parts, axis=-1) for parts in zip(*groups, strict=True)))


class Queue:
    """Boxes with the lowest bounds come out first."""

    def __init__(self) -> None:
        self._heap: list[tuple[float, int, Boxes]] = []
        self._arrivals = count()
        self.size = 0

    @property
    def lowest(self) -> float:
        return self._heap[0][0] if self._heap else math.inf

    @property
    def lowest_middle(self) -> Array:
        return self._heap[0][2].middle[:, 0]

    def push(self, boxes: Boxes) -> None:
        order = boxes.bound.argsort(kind="stable")
        for start in range(0, boxes.size, _BUNDLE):
            bundle = boxes.take(order[start : start + _BUNDLE])
            heapq.heappush(self._heap, (float(bundle.bound[0]), next(self._arrivals), bundle))
        self.size += boxes.size

    def pop(self, about: int, below: float) -> Boxes:
        """About so many of those whose bound is `below` a level. There must be one."""
        bundles, total = [], 0
        while total < about and self.lowest < below:
            bundles.append(heapq.heappop(self._heap)[2])
            total += bundles[-1].size
        self.size -= total
        boxes = joined(bundles)
        is_wanted = (boxes.bound < below) & (np.arange(total) < about)
        self.push(boxes.take(~is_wanted))
        return boxes.take(is_wanted)
