"""Methods that choose a direction and search along it, so that they need no rate."""

from collections import deque

from gdcli.core.line_search import line_search
from gdcli.core.objective import Objective, Sample, Steps
from gdcli.problem.space import EPSILON, Point, dot, largest

_FIRST_STEP = 0.38  # of the point's size; a round share would often land on 0 exactly


def backtracking(objective: Objective, here: Sample) -> Steps:
    """Gradient descent that halves its rate until the value falls enough (Armijo's rule)."""
    rate = _first_rate(objective, here)
    while 0 < largest(downhill := objective.downhill(here)) < float("inf"):
        noise = objective.noise(here.x)
        while True:
            there = objective.sample(objective.clip(here.x + rate * downhill))
            move = there.x - here.x
            promised, gain = dot(downhill, move), here.value - there.value
            if promised <= 10 * noise and gain >= -noise:  # the slopes are exact; the value is not
                gain = dot(downhill + objective.downhill(there), move) / 2
            if largest(move) == 0 or (gain >= 0.3 * promised and objective.is_valid(there)):
                break
            rate /= 2
        here = there
        yield *here, rate
        rate = min(2 * rate, 1e300)


def steepest(objective: Objective, here: Sample) -> Steps:
    """Cauchy's method: down the gradient to the lowest point on that line."""
    rate = _first_rate(objective, here)
    while found := line_search(objective, here, objective.downhill(here), rate, 1e-10, 1e-6):
        rate, here = found
        yield *here, rate


def cg(objective: Objective, here: Sample) -> Steps:
    """Nonlinear conjugate gradients (Polak–Ribière, restarted when β is negative)."""
    rate = _first_rate(objective, here)
    downhill = direction = objective.downhill(here)
    while True:
        found = line_search(objective, here, direction, rate, 1e-4, 1e-6)
        if found is None and direction is downhill:
            return
        if found is None:
            direction = downhill
            continue
        rate, here = found
        yield *here, rate
        before, downhill = downhill, objective.downhill(here)
        beta = dot(downhill, downhill - before) / (dot(before, before) or 1.0)
        direction = downhill + beta * direction if beta > 0 else downhill


def lbfgs(objective: Objective, here: Sample, memory: int = 10, metric: Point = None) -> Steps:
    """Limited-memory BFGS. `metric` is a guess at the inverse Hessian's diagonal."""
    is_guessed, metric = metric is not None, 1.0 if metric is None else metric
    pairs: deque[tuple[Point, Point, float]] = deque(maxlen=memory)
    while True:
        free = 1.0 - objective.held(here) if objective.box else 1.0
        direction = _two_loops(objective.downhill(here), pairs, metric * free, free)
        reach = (
            1.0
            if pairs
            else max(largest(direction / objective.size(here.x)) / _FIRST_STEP, is_guessed)
        )
        found = line_search(objective, here, direction, 1 / (reach or 1), decrease=1e-4)
        if found is None and not pairs:
            return
        if found is None:
            pairs.clear()
            continue
        rate, there = found
        move, change = there.x - here.x, objective.downhill(here) - objective.downhill(there)
        if objective.box:
            change = change * (move != 0)
        if (product := dot(move, change)) > EPSILON * dot(abs(move), abs(change)):
            pairs.append((move, change, product))
        here = there
        yield *here, rate


def _two_loops(downhill: Point, pairs: deque, metric: Point, free: Point) -> Point:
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


def _first_rate(objective: Objective, here: Sample) -> float:
    """The rate whose step is about as long as the point is large."""
    return min(
        _FIRST_STEP / (largest(objective.downhill(here) / objective.size(here.x)) or 1), 1e300
    )
