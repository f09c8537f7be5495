"""A model as a sum of many terms, each of which can be switched off by itself."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from gdcli.problem.box import Box
from gdcli.solve.starts.fits.structure import Structure

_FEWEST_TERMS = 5  # fewer are better searched for all at once


class Term(NamedTuple):
    node: int
    height: int  # the position of its linear parameter, which at 0 switches it off
    own: list[int]  # and those of the unknowns that no other term has
    shared: list[int]
    shape: str  # the same for terms that can stand in for each other


def separate_terms(structure: Structure, names: Sequence[str], box: Box | None) -> list[Term]:
    """Empty unless they are many, and every unknown is in one that has a height of its own."""
    graph, places = structure.graph, {name: place for place, name in enumerate(names)}
    nodes = [node for node, _ in graph.operands(structure.root, "add")]
    if len(nodes) < _FEWEST_TERMS or structure.wave_angles:
        return []
    owners = {name: sum(name in structure.names_under(n) for n in nodes) for name in names}
    limits = dict(zip(names, np.column_stack(box).tolist(), strict=True)) if box else {}
    terms = []
    for node in nodes:
        under, steps = structure.names_under(node), graph.below(node)
        if not (unknown := [name for name in under if name in structure.unknown]):
            continue
        heights = [name for name in under if name in structure.linear]
        if len(heights) != 1 or owners[heights[0]] > 1:
            return []
        own = [places[name] for name in unknown if owners[name] == 1]
        shared = [places[name] for name in unknown if owners[name] > 1]
        operations = (graph.constants.get(step, graph.nodes[step].operation) for step in steps)
        settings = ((structure.constants.get(name), limits.get(name)) for name in under)
        shape = repr(sorted(map(repr, [*operations, *settings, shared])))
        terms.append(Term(node, places[heights[0]], own, shared, shape))
    return terms if len(terms) >= _FEWEST_TERMS else []
