"""Methods that choose a direction and search along it, so that they need no rate."""

from collections import deque

from gdcli.problem.objective import Sample, Steps
from gdcli.problem.oracle import Oracle
from gdcli.problem.space import EPSILON, HUGE, Point, dot, is_finite, largest, magnitude, where
from gdcli.steps.line_search import LOST_IN_NOISE, line_search

_FIRST_STEP = 0.38  # of the point's size; a round share would often land on 0 exactly
_ARMIJO = 0.3  # of the drop that the slope promises; so much keeps steps off the far wall
_ANY_DROP, _USUAL_DROP = 1e-6, 1e-4
# How far a line search must flatten the slope: fully, for right angles, or enough for conjugacy.
_EXACT, _NEARLY_EXACT = 1e-10, 1e-4

type _Pair = tuple[Point, Point, float]  # a step, the gradient's change, and their product


def backtracking(oracle: Oracle, here: Sample) -> Steps:
    """Gradient descent that halves its rate until the value falls enough (Armijo's rule)."""
    rate = _first_rate(oracle, here)
    while largest(downhill := oracle.downhill(here)) > 0 and is_finite(downhill):
        noise = oracle.noise(here.x)
        while True:
            there = oracle.sample(oracle.clip(here.x + rate * downhill))
            move = there.x - here.x
            promised, gain = dot(downhill, move), here.value - there.value
            if promised <= LOST_IN_NOISE * noise and gain >= -noise:  # but the slopes are exact
                gain = dot(downhill + oracle.downhill(there), move) / 2
            if largest(move) == 0 or (gain >= _ARMIJO * promised and oracle.is_valid(there)):
                break
            rate /= 2
        here = there
        yield *here, rate
        rate = min(2 * rate, HUGE)


def steepest(oracle: Oracle, here: Sample) -> Steps:
    """Cauchy's method: down the gradient to the lowest point on that line."""
    rate = _first_rate(oracle, here)
    while found := line_search(oracle, here, oracle.downhill(here), rate, _EXACT, _ANY_DROP):
        rate, here = found
        yield *here, rate


def cg(oracle: Oracle, here: Sample) -> Steps:
    """Nonlinear conjugate gradients (Polak–Ribière, restarted when β is negative)."""
    rate = _first_rate(oracle, here)
    downhill = direction = oracle.downhill(here)
    while True:
        found = line_search(oracle, here, direction, rate, _NEARLY_EXACT, _ANY_DROP)
        if found is None and direction is downhill:
            return
        if found is None:
            direction = downhill
            continue
        rate, here = found
        yield *here, rate
        before, downhill = downhill, oracle.downhill(here)
        beta = dot(downhill, downhill - before) / (dot(before, before) or 1.0)
        direction = downhill + beta * direction if beta > 0 else downhill


def lbfgs(oracle: Oracle, here: Sample, memory: int = 10, metric: Point | None = None) -> Steps:
    """Limited-memory BFGS. `metric` is a guess at the inverse Hessian's diagonal."""
    is_guessed, metric = metric is not None, 1.0 if metric is None else metric
    pairs: deque[_Pair] = deque(maxlen=memory)
    while True:
        free = where(oracle.held(here), 0.0, 1.0) if oracle.box else 1.0
        direction = _two_loops(oracle.downhill(here), pairs, metric * free, free)
        reach = 1.0 if pairs else largest(direction / oracle.size(here.x)) / _FIRST_STEP
        reach = max(reach, 1.0) if is_guessed else reach
        found = line_search(oracle, here, direction, 1 / (reach or 1), decrease=_USUAL_DROP)
        if found is None and not pairs:
            return
        if found is None:
            pairs.clear()
            continue
        rate, there = found
        move, change = there.x - here.x, oracle.downhill(here) - oracle.downhill(there)
        if oracle.box:
            change = where(move != 0, change, 0.0)
        if (product := dot(move, change)) > EPSILON * dot(magnitude(move), magnitude(change)):
            pairs.append((move, change, product))
        here = there
        yield *here, rate


def _two_loops(downhill: Point, pairs: deque[_Pair], metric: Point, free: Point) -> Point:
    direction, weights = downhill, []
    for move, change, product in reversed(pairs):
        weights.append(dot(move, direction) / product)
        direction = direction - weights[-1] * change
    direction = direction * metric
    if pairs:
        _, change, product = pairs[-1]
        direction = direction * (product / (dot(change, metric * change) or 1.0))
    for (move, change, product), weight in zip(pairs, reversed(weights), strict=True):
        direction = direction + (weight - dot(change, direction) / product) * move
    return direction * free


def _first_rate(oracle: Oracle, here: Sample) -> float:
    """The rate whose step is about as long as the point is large."""
    return min(_FIRST_STEP / (largest(oracle.downhill(here) / oracle.size(here.x)) or 1), HUGE)
