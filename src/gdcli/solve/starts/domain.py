"""A way into a formula's domain, where that is too small to be hit by chance."""

from gdcli.formula.compiled import Formula
from gdcli.formula.switches import gap_node, switches
from gdcli.problem.problem import Problem
from gdcli.problem.space import Point, dot, like, listed

_STEPS = 200
_RELAXATION = 1.5  # of the way to an edge, so as to land inside (Agmon, Motzkin and Schoenberg)


class Domain:
    """Each root, logarithm and the like needs something to be positive."""

    def __init__(self, formula: Formula) -> None:
        graph, variables = formula.graph, formula.variables
        self._conditions = [
            (switch.side, Formula(graph, gap_node(graph, switch), variables).gradient)
            for switch in switches(graph, formula.root)
            if switch.side
        ]

    def entered(self, problem: Problem, x: Point) -> Point:
        """Step across the first edge that x is beyond, again and again."""
        for _ in range(_STEPS):
            gaps = ((side, gap(*listed(x))) for side, gap in self._conditions)
            gap, *slopes = next((found for side, found in gaps if side * found[0] < 0), [0.0])
            if not gap or not (steepness := dot(way := like(x, slopes), way)):
                break
            x = problem.clip(x - _RELAXATION * gap / steepness * way)
        return x
