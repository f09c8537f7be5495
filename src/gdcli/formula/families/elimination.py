"""The chain rule on sparse matrices: columns for sums become columns for the variables in them.

The places of the entries are worked out once. At each point only their values are passed through.
"""

import math
from typing import NamedTuple

import numpy as np

from gdcli.formula.families.grid import distinct, runs
from gdcli.problem.errors import InputError
from gdcli.problem.space import Array, Flags, Indexes

MAX_ENTRIES = 30_000_000


class Merge:
    """Adds up the entries that share a place, sorts them by row, and drops those not `kept`."""

    def __init__(self, rows: Indexes, columns: Indexes, kept: Flags | None = None) -> None:
        chosen = np.arange(len(rows)) if kept is None else np.flatnonzero(kept)
        places = rows[chosen] * (columns.max(initial=0) + 1) + columns[chosen]
        firsts, ranks = distinct([places], len(chosen))
        self.rows, self.columns = rows[chosen[firsts]], columns[chosen[firsts]]
        self._targets = np.full(len(rows), len(firsts))
        self._targets[chosen] = ranks

    def __call__(self, values: Array) -> Array:
        count = len(self.rows)
        return np.bincount(self._targets, values, count + 1)[:count].astype(float, copy=False)


class _Round(NamedTuple):
    entries: Indexes
    links: Indexes
    merge: Merge


class Elimination:
    """`links` are the slopes of each slot by those that it reads, and a variable's by itself."""

    def __init__(self, rows: Indexes, columns: Indexes, links: Merge, variables: int) -> None:
        self._rounds: list[_Round] = []
        while (columns >= variables).any():
            starts, ends = (
                np.searchsorted(links.rows, columns, side) for side in ("left", "right")
            )
            check_size(int((ends - starts).sum()))
            entries, used = runs(starts, ends - starts)
            merge = Merge(rows[entries], links.columns[used])
            self._rounds.append(_Round(entries, used, merge))
            rows, columns = merge.rows, merge.columns
        self.rows, self.columns = rows, columns

    def __call__(self, values: Array, links: Array) -> Array:
        for step in self._rounds:
            values = step.merge(weighted(values[step.entries], links[step.links]))
        return values


def weighted(weights: Array, values: Array) -> Array:
    """What has no weight counts for nothing even if it has no value, as in a branch not taken."""
    products = weights * values
    return (
        np.where(weights == 0, 0.0, products)
        if math.isnan(np.add.reduce(products, None))
        else products
    )


def check_size(entries: int) -> None:
    if entries > MAX_ENTRIES:
        raise InputError(
            f"The derivatives have more than the limit of {MAX_ENTRIES:,} entries,"
            " since too many variables act on each other."
        )
