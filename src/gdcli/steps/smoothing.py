"""Newton's method on a function with kinks: round them off, then sharpen them step by step."""

from collections.abc import Iterator
from itertools import islice

from gdcli.problem.objective import Kinked, Sample, Steps
from gdcli.problem.oracle import Oracle
from gdcli.problem.space import Point, largest
from gdcli.steps.curvature import quadratic_model
from gdcli.steps.newton import newton, until_blocked

_STEPS_PER_WIDTH = 60
_CLEARLY_NEGATIVE = 100  # times the resolution of a curvature
_ESCAPE_TRIALS = 20  # each a third as long as the last


def follow_kinks(oracle: Oracle, x: Point, exponents: range) -> Iterator[Point]:
    """Minima of the function with its kinks rounded ever less, over widths of 10^-exponent."""
    objective = oracle.objective
    assert isinstance(objective, Kinked)
    for exponent in exponents:
        smooth = oracle.on(objective.smoothed(x, oracle.size(x), 10.0**-exponent))
        here, value = smooth.sample(x), oracle.value(x)
        for step in islice(_past_saddles(smooth, here), _STEPS_PER_WIDTH):
            reached = oracle.value(step[0])
            if reached == value and here.value - step[1] > smooth.noise(x):
                break  # on a level floor, where only the rounded corner still pushes
            here, value = Sample(*step[:3]), reached
            x = here.x
        oracle.evaluations += smooth.evaluations
        yield x


def _past_saddles(oracle: Oracle, here: Sample) -> Steps:
    """Newton's method, which goes on where it stops at a summit along a curved kink."""
    while True:
        for step in until_blocked(oracle, here, newton(oracle, here)):
            here = Sample(*step[:3])
            yield step
        model = quadratic_model(oracle, here, oracle.held(here))
        if not model or not model.lowest() < 0:
            return
        if model.lowest() > -_CLEARLY_NEGATIVE * model.resolution:
            return
        way = model.mode(0) / largest(model.mode(0) / oracle.size(here.x))
        moves = (side * way / 3**k for k in range(_ESCAPE_TRIALS) for side in (1, -1))
        trials = (oracle.sample(oracle.clip(here.x + move)) for move in moves)
        level = here.value - oracle.noise(here.x)
        if not (lower := next((trial for trial in trials if trial.value < level), None)):
            return
        here = lower
        yield *here, 1.0
