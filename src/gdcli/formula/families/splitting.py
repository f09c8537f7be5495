"""Kinks as constraints. Where |g| adds to the objective, g = p − q with p, q ≥ 0 makes it p + q.

No minimum has both above 0, so the minima are the same, and the problem is smooth.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from gdcli.formula.families.layout import lay_out
from gdcli.formula.families.lifting import Lifted, extended
from gdcli.formula.families.linear import Forms, family_of
from gdcli.formula.families.rows import Rows, Run
from gdcli.formula.families.system import System
from gdcli.formula.families.terms import Input, Members, Terms, Totals, on_each
from gdcli.formula.families.variables import Variables
from gdcli.formula.graph import Graph
from gdcli.formula.parser import expand
from gdcli.formula.smoothing import gap
from gdcli.formula.statements import Expression
from gdcli.problem.space import Array

# In the arguments a and b, and c = p + q, which is |a − b|.
_WITHOUT_KINK = {"max": "(a + b + c)/2", "min": "(a + b - c)/2"}
_MOST_APART = 50  # kinks that are written out and are not linear, since each is compiled alone


def split(objective: Terms, rows: Sequence[Run], variables: Variables) -> Lifted | None:
    """None unless the objective is left smooth, and rises in proportion to each new variable."""
    splitter = _Splitter(variables)
    objective, gaps = splitter.terms(objective), splitter.gaps
    if not 0 < len(gaps) <= _MOST_APART:
        return None
    wider = extended(splitter.variables, [*splitter.above, *splitter.below])
    equations = [
        on_each("a - b + c", a=Totals("sum", terms, np.ones(terms.size, np.intp)), b=p, c=q)
        for terms, p, q in zip(gaps, splitter.above, splitter.below, strict=True)
    ]
    smooth, constraints = lay_out([objective], wider), Rows(rows, wider, equations)
    if smooth.has_kinks or constraints.has_kinks or not _rises(smooth, len(variables.names)):
        return None
    return Lifted(smooth, constraints, partial(_sides, lay_out(gaps, splitter.variables)), 0.0)


def _rises(objective: System, count: int) -> bool:
    """Whether it is linear in the variables past `count`, with positive slopes."""
    x, weight = np.ones(objective.variables), np.ones(1)
    slopes = objective.gradient(x, weight)[1][count:]
    return bool((slopes > 0).all() and (objective.hessian(x, weight).rows < count).all())


def _sides(gaps: System, x: Array) -> Array:
    """Values for p and q, well inside their bounds."""
    values = gaps.values(x)
    return np.maximum(np.append(values, -values), 0) + float(abs(values).mean())


class _Splitter:
    def __init__(self, variables: Variables) -> None:
        self.variables = variables._replace(slots=dict(variables.slots))
        self.gaps: list[Terms] = []  # each has a p in `above` and a q in `below`
        self.above: list[Members] = []
        self.below: list[Members] = []
        self._done: dict[Totals, Totals] = {}

    def terms(self, terms: Terms) -> Terms:
        graph, root = terms.body
        varying = graph.depending_on(terms.inputs)
        kinks = [
            node
            for node in graph.below(root)
            if graph.nodes[node].operation in ("abs", *_WITHOUT_KINK) and node in varying
        ]
        sizes = dict(self._sizes(terms, kinks))
        body, copies = Graph(), dict[int, int]()
        leaves = {node for node in sizes if graph.nodes[node].operation == "abs"}
        for node in graph.below(root, leaves=leaves):
            operation, arguments, _ = graph.nodes[node]
            if node in leaves:
                copies[node] = body.name(f" size {node}")
            elif node in sizes:
                parts = *(copies[argument] for argument in arguments), body.name(f" size {node}")
                copies[node] = expand(_WITHOUT_KINK[operation], body, *parts)
            else:
                copies[node] = body.copy(graph, node, copies)
        smooth = _part(terms, Expression(body, copies[root]))
        inputs = {
            name: Input(self._origin(one.origin), one.chosen) for name, one in smooth.inputs.items()
        }
        inputs |= {f" size {node}": size for node, size in sizes.items()}
        return replace(smooth, inputs=inputs)

    def _origin(self, origin: Members | Totals) -> Members | Totals:
        if isinstance(origin, Members):
            return origin
        if origin not in self._done:
            self._done[origin] = replace(origin, terms=self.terms(origin.terms))
        return self._done[origin]

    def _sizes(self, terms: Terms, kinks: list[int]) -> Iterator[tuple[int, Input]]:
        """For each kink, what stands for the size of its gap."""
        graph, forms, linear = terms.body.graph, Forms(terms, self.variables), {}
        for node in kinks:
            if form := forms.of(gap(graph, node)):
                linear[node] = form
            elif len(self.gaps) <= _MOST_APART:
                own = _part(terms, Expression(graph, gap(graph, node)))
                yield node, Input(self._size(own), np.arange(terms.size))
        if linear:
            sizes = self._size(family_of(list(linear.values()), self.variables))
            yield from ((node, Input(sizes, np.array([row]))) for row, node in enumerate(linear))

    def _size(self, gaps: Terms) -> Totals:
        p, q = (Members("", [], gaps.size, None) for _ in "pq")
        self.gaps.append(gaps)
        self.above.append(p)
        self.below.append(q)
        return Totals("sum", on_each("a + b", a=p, b=q), np.ones(gaps.size, np.intp))


def _part(terms: Terms, body: Expression) -> Terms:
    """Another expression in some of the same inputs."""
    used = set(body.graph.names(body.root))
    inputs = {name: one for name, one in terms.inputs.items() if name in used}
    return Terms(body, terms.size, inputs, {n: d for n, d in terms.data.items() if n in used})
