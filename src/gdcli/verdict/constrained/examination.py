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
from gdcli.verdict.finding import Shape
from gdcli.verdict.terrain import Terrain
lazy from gdcli.verdict.examination import examine

_MOST_VARIABLES, _MOST_TERMS = 30, 300
_SHAPES = {
    **dict.fromkeys((Terrain.SMOOTH, Terrain.FLAT, Terrain.EDGE), Shape.FLAT),
    Terrain.VALLEY: Shape.VALLEY,
    Terrain.KINK: Shape.KINK,
    Terrain.MAXIMUM: Shape.STATIONARY,
    Terrain.SADDLE: Shape.STATIONARY,
    Terrain.INFLECTION: Shape.STATIONARY,
    Terrain.PLATEAU: Shape.PLATEAU,
    Terrain.POLE: Shape.POLE,
    Terrain.LIMIT: Shape.LIMIT,
    Terrain.SLOPE: Shape.SLOPE,
    Terrain.FLOORLESS: Shape.SLOPE,
}


def examined(here: Iterate) -> tuple[Shape, Iterate | None] | None:
    """What the point is, and a lower one. None if the problem is too large, or this cannot tell."""
    program = here.program
    if (written := _written_out(program.oracle.problem)) is None:
        return None
    found = examine(program.oracle.aside(), written[0], program.point(here.x), written[1])
    if (shape := _SHAPES.get(found.terrain)) is None:
        return None
    near = None if found.lower is None or found.is_minimum else vector(found.lower)
    lower = None if near is None else restore(Iterate(program, near), program.is_equality)
    if lower is None or (lower.x == here.x).all():
        return shape, None
    if found.terrain is Terrain.FLOORLESS:
        return outlook(lower)
    is_near = (abs(lower.x - here.x) < here.scales.size).all()
    return Shape.SLOPE if shape is Shape.PLATEAU and is_near else shape, lower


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
