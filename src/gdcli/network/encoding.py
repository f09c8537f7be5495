"""How columns become a network's inputs and targets. It is saved with the weights."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gdcli.network.losses import Targets
from gdcli.network.perceptron import Floats
from gdcli.problem.space import Array, Indexes

type Label = str | float  # text as a file has it, or a number from a typed column
type Codes = NDArray[np.int32]

_BLOCK = 1 << 17  # numbers in a layer's signals at a time, which stay in the processor's cache
_FEWEST_ROWS = 128  # in a block, however wide


class Quantity(NamedTuple):
    """A column of numbers, less its mean and over its standard deviation."""

    column: str
    mean: float
    scale: float
    origin: datetime | None = None  # of dates
    unit: str | None = None
    has_gaps: bool = False  # a gap then stands at the mean, and sets an input of its own to 1

    def standardised(self, values: Array) -> Array:
        return values / self.scale - self.mean / self.scale

    def restored(self, values: Floats) -> Array:
        restored: Array = values.astype(float) * self.scale + self.mean
        return restored


class Category(NamedTuple):
    """A column of labels, with an input or an output for each."""

    column: str
    levels: tuple[Label, ...]


class Encoding(NamedTuple):
    quantities: tuple[Quantity, ...]
    categories: tuple[Category, ...]
    target: Quantity | Category

    @property
    def columns(self) -> list[Quantity | Category]:
        """Of the inputs."""
        return [*self.quantities, *self.categories]

    @property
    def input_names(self) -> list[str]:
        names = [quantity.column for quantity in self.quantities]
        names += [f"{each.column} is empty" for each in self.quantities if each.has_gaps]
        return names + [
            f"{column}={level}" for column, levels in self.categories for level in levels
        ]

    @property
    def outputs(self) -> int:
        return len(self.target.levels) if isinstance(self.target, Category) else 1

    def inputs(self, values: Iterator[Array], codes: Sequence[Codes], rows: int) -> Inputs:
        """From each quantity's values, taken one at a time, and each category's codes."""
        gaps = sum(quantity.has_gaps for quantity in self.quantities)
        numbers = np.empty((rows, len(self.quantities) + gaps), np.float32)
        flags = iter(numbers.T[len(self.quantities) :])
        for quantity, column, place in zip(self.quantities, values, numbers.T, strict=False):
            place[:] = quantity.standardised(column)
            if quantity.has_gaps:
                next(flags)[:] = is_gap = np.isnan(column)
                place[is_gap] = 0
        width, ones = numbers.shape[1], np.empty((rows, len(codes)), np.int32)
        for category, level, places in zip(self.categories, codes, ones.T, strict=True):
            places[:] = width + level
            width += len(category.levels)
        return Inputs(numbers, ones, width)


@dataclass(frozen=True, eq=False)
class Inputs:
    """A category is held as the place of its 1, and spread out only for the rows in hand."""

    numbers: Floats
    ones: Codes
    width: int

    def __len__(self) -> int:
        return len(self.numbers)

    def __getitem__(self, rows: slice | Indexes) -> Inputs:
        return replace(self, numbers=self.numbers[rows], ones=self.ones[rows])

    def dense(self, rows: slice | Indexes) -> Floats:
        numbers = self.numbers[rows] if isinstance(rows, slice) else self.numbers.take(rows, 0)
        if numbers.shape[1] == self.width:
            return numbers
        block = np.zeros((len(numbers), self.width), np.float32)
        block[:, : numbers.shape[1]] = numbers
        np.put_along_axis(block, self.ones[rows], 1, axis=1)
        return block

    def blocks(self, widest: int) -> Iterator[slice]:
        rows = max(_BLOCK // widest, _FEWEST_ROWS)
        return (slice(start, start + rows) for start in range(0, len(self), rows))


@dataclass(frozen=True, eq=False)
class Examples:
    inputs: Inputs
    targets: Targets

    def __len__(self) -> int:
        return len(self.targets)

    def __getitem__(self, rows: slice | Indexes) -> Examples:
        return Examples(self.inputs[rows], self.targets[rows])
