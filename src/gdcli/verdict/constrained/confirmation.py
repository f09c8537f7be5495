"""A small problem's verdict in high precision, wherever doubles saw no plain strict minimum."""

from gdcli.formula.compiled import Formula
from gdcli.formula.families.rows import Rows
from gdcli.formula.graph import Graph
from gdcli.objectives.typed import Typed
from gdcli.problem.problem import Problem
from gdcli.problem.space import vector
from gdcli.steps.constrained.iterate import Iterate
from gdcli.steps.constrained.restoration import restore
from gdcli.verdict.constrained.floor import outlook
from gdcli.verdict.constrained.shape import Inspection
from gdcli.verdict.finding import Shape
from gdcli.verdict.terrain import Terrain
lazy from gdcli.verdict.examination import examine

_MOST_VARIABLES, _MOST_TERMS = 30, 300
_SHAPES = {
    Terrain.MAXIMUM: Shape.STATIONARY,
    Terrain.SADDLE: Shape.STATIONARY,
    Terrain.INFLECTION: Shape.STATIONARY,
    Terrain.PLATEAU: Shape.PLATEAU,
    Terrain.POLE: Shape.POLE,
    Terrain.LIMIT: Shape.LIMIT,
    Terrain.SLOPE: Shape.SLOPE,
    Terrain.FLOORLESS: Shape.SLOPE,
}


def confirmed(here: Iterate, seen: Inspection) -> Inspection:
    """What doubles have seen stands where the problem is too large, or this cannot tell."""
    program = here.program
    if (written := _written_out(program.oracle.problem)) is None:
        return seen
    found = examine(program.oracle.aside(), written[0], program.point(here.x), written[1])
    if found.is_minimum:
        return seen if seen.is_minimum else Inspection(Shape.FLAT, seen.duals)
    if found.terrain not in _SHAPES:
        return seen
    near = None if found.lower is None else Iterate(program, vector(found.lower))
    lower = near and restore(near, program.is_equality)
    if lower is None or not lower.value < here.value:
        return Inspection(_SHAPES[found.terrain], seen.duals)
    if found.terrain is Terrain.FLOORLESS:
        shape, lower = outlook(lower)
        return Inspection(shape, seen.duals, lower)
    return Inspection(_SHAPES[found.terrain], seen.duals, lower)


def _written_out(problem: Problem) -> tuple[Formula, dict[int, bool]] | None:
    """The objective, and for each row its node in the same graph and whether it is an equality."""
    objective, rows = problem.objective, problem.constraints
    is_small = len(problem.names) <= _MOST_VARIABLES
    if not (is_small and isinstance(objective, Typed) and isinstance(rows, Rows)):
        return None
    formula, formulas = objective.written_out(_MOST_TERMS), rows.written_out(_MOST_TERMS)
    if formula is None or formulas is None:
        return None
    graph = Graph()
    names = {name: graph.name(name) for name in problem.names}
    root, *nodes = (graph.insert_copy(f.graph, f.root, names) for f in (formula, *formulas))
    limits = sorted(zip(nodes, rows.is_equality.tolist(), strict=True))
    return Formula(graph, root, problem.names), dict(limits)
