"""What a constrained run makes of its start, and where else it may begin."""

import random
from collections.abc import Iterator

import numpy as np

from gdcli.problem.space import Array, Point
from gdcli.steps.constrained.iterate import Iterate
from gdcli.steps.constrained.matrices import diagonal, row_maxima
from gdcli.steps.constrained.program import NonlinearProgram
from gdcli.steps.constrained.scales import spans

_MANY_ROWS = 5  # with no slope; fewer are mended by restoring feasibility
_DRAWS, _SPREADS = 200, 20  # each spread is √2 times the last, and then they begin again


def first_scale(program: NonlinearProgram, x: Array) -> Point:
    """A start of 0 says nothing of a variable's scale, so ask its bounds, then its functions."""
    if x.all():
        return program.oracle.scale
    here = Iterate(program, x)
    shortest, _ = spans(program, here.derivatives(here.objective_hessian))
    weights = np.linspace(1, 2, len(here.rows)) / here.norms  # uneven, lest they cancel
    bends = abs(diagonal(program.rows_hessian(x, weights))) ** -0.5
    told = np.minimum(np.where(shortest < np.inf, shortest, bends), program.upper - program.lower)
    return program.point(np.where((x == 0) & (told > 0) & (told < np.inf), told, program.scale))


def fanned_out(start: Iterate) -> Iterate:
    """A row about distances has no slope while its variables are all alike, so set them apart."""
    has_slope = row_maxima(start.jacobian, start.scales.size) > 0
    if np.count_nonzero(start.violation[~has_slope]) < _MANY_ROWS:
        return start
    there = start.moved(start.x + start.program.scale * np.linspace(-1, 1, len(start.x)))
    return Iterate(start.program, there.x) if there.is_defined else start


def other_starts(start: Iterate) -> Iterator[Iterate]:
    """Seeded points ever further from the start, where all is defined."""
    program, rng = start.program, random.Random(0)
    width = program.upper - program.lower
    for attempt in range(_DRAWS):
        spread = 2 ** (attempt % _SPREADS / 2)
        draws = np.array([rng.uniform(-1, 1) for _ in start.x])
        anywhere = start.x + program.scale * spread * draws
        mirrored = np.where(anywhere < program.lower, 2 * program.lower - anywhere, anywhere)
        mirrored = np.where(anywhere > program.upper, 2 * program.upper - anywhere, mirrored)
        x = np.where(width < np.inf, program.lower + width * (1 + draws) / 2, mirrored)
        if (there := Iterate(program, x)).is_defined:
            yield there
