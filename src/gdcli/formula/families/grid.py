"""The values that the indices take: one row for each term."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from gdcli.formula.families import indices
from gdcli.formula.graph import Graph
from gdcli.formula.parser import Range
from gdcli.formula.primitives import on_arrays
from gdcli.problem.space import Array, Flags, Indexes


class Grid(NamedTuple):
    graph: Graph
    size: int
    columns: dict[int, Indexes]  # by the index's node

    def rows(self, chosen: Indexes | Flags) -> Grid:
        size = len(np.arange(self.size)[chosen])
        return Grid(self.graph, size, {node: c[chosen] for node, c in self.columns.items()})

    def values(self, root: int) -> Array:
        """Of an expression in the indices alone."""
        found: dict[int, Array | np.float64] = {}
        for node in self.graph.below(root, leaves=self.graph.constants):
            operation, arguments, _ = self.graph.nodes[node]
            if node in self.graph.constants:
                found[node] = np.float64(self.graph.constants[node])
            elif operation == "index":
                found[node] = self.columns[node].astype(float)
            else:
                with np.errstate(all="ignore"):
                    found[node] = on_arrays(operation)(*(found[part] for part in arguments))
        return np.broadcast_to(found[root], self.size)

    def whole_numbers(self, root: int, owner: int) -> Indexes:
        """An index of the element `owner`, or an end of the range of the index `owner`."""
        indices.check_known(self.graph, root)
        values = self.values(root)
        is_bad = (values != np.round(values)) | (abs(values) > indices.MAX_INDEX)
        if is_bad.any():
            raise indices.not_whole(self.graph, owner, float(values[is_bad][0]))
        return values.astype(np.intp)

    def extended(self, by: Range, room: int) -> tuple[Grid, Indexes]:
        """With one more index, and how many of the new rows each old one became."""
        first, last = (self.whole_numbers(end, by.variable) for end in (by.first, by.last))
        lengths = np.maximum(last - first + 1, 0)
        if self.size and not lengths.any():
            raise indices.empty(self.graph, by.variable, first[0], last[0])
        if lengths.sum() > room:
            raise indices.too_long(self.graph, by.variable, indices.MAX_TERMS)
        owners, counted = runs(first, lengths)
        columns = self.rows(owners).columns | {by.variable: counted}
        return Grid(self.graph, len(owners), columns), lengths

    def projected(self, nodes: Iterable[int]) -> tuple[Grid, Indexes]:
        """The distinct values of some of the indices, and which of them each row has."""
        kept = Grid(self.graph, self.size, {node: self.columns[node] for node in sorted(nodes)})
        firsts, ranks = distinct(list(kept.columns.values()), self.size)
        return kept.rows(firsts), ranks


def runs(starts: Indexes, lengths: Indexes) -> tuple[Indexes, Indexes]:
    """Runs of consecutive numbers, end to end: which run each is in, and the number."""
    owners = np.repeat(np.arange(len(lengths)), lengths)
    return owners, np.arange(len(owners)) + (starts - np.cumsum(lengths) + lengths)[owners]


def distinct(columns: Sequence[Indexes], size: int) -> tuple[Indexes, Indexes]:
    """One position for each distinct row, in sorted order, and each row's rank among them."""
    order = np.lexsort(columns[::-1]) if columns else np.arange(size)
    is_new = np.arange(size) == 0
    for column in columns:
        is_new[1:] |= np.diff(column[order]) != 0
    ranks = np.empty(size, np.intp)
    ranks[order] = np.cumsum(is_new) - 1
    return order[is_new], ranks
