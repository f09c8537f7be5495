"""A way into a formula's domain, where that is too small to be hit by chance."""

from gdcli.formula.compiled import Formula
from gdcli.formula.switches import gap_node, switches
from gdcli.problem.problem import Problem
from gdcli.problem.space import Point, dot, length, like, listed

_STEPS = 200
_INDEPENDENT = 1e-6  # of an edge's normal, apart from those of earlier edges
_RELAXATION = 1.5  # of the way to an edge, so as to land inside (Agmon, Motzkin and Schoenberg)


class Domain:
    """Each root, logarithm and the like needs something to be positive."""

    def __init__(self, formula: Formula) -> None:
        graph, variables = formula.graph, formula.variables
        self._conditions = [
            (switch, Formula(graph, gap_node(graph, switch), variables).gradient)
            for switch in switches(graph, formula.root)
            if switch.side
        ]

    def entered(self, problem: Problem, x: Point) -> Point:
        """Step across the first edge that x is beyond, again and again."""
        for _ in range(_STEPS):
            if (step := self._step(x)) is None:
                break
            x = problem.clip(x + step)
        return x

    def _step(self, x: Point) -> Point | None:
        """Along the earlier edges where it can, so as not to undo what they have gained."""
        earlier: dict[int, Point] = {}
        for switch, condition in self._conditions:
            earlier.pop(switch.node, None)  # as the other end of the domain of asin
            gap, *slopes = condition(*listed(x))
            way = normal = like(x, slopes)
            for other in earlier.values():
                way = way - dot(way, other) * other
            is_new = length(way) > _INDEPENDENT * length(normal)
            if switch.side * gap < 0:
                way = way if is_new else normal
                return -_RELAXATION * gap / dot(way, way) * way if dot(way, way) > 0 else None
            if is_new:
                earlier[switch.node] = way / length(way)
        return None
