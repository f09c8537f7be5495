"""Methods that step by a rate they are given. Constants and conventions are PyTorch's."""

from collections.abc import Iterable

from gdcli.core.objective import Objective, Sample, Steps
from gdcli.problem.space import Point, axis


def gd(objective: Objective, start: Sample, rates: Iterable[Point]) -> Steps:
    x, _, gradient = start
    evaluate, box = objective.evaluate, objective.box  # looked up once: this loop is the hottest
    for rate in rates:
        x = x - rate * gradient
        if box:
            x = box.clip(x)
        value, gradient = evaluate(x)
        yield x, value, gradient, rate


def heavy_ball(
    objective: Objective,
    start: Sample,
    rates: Iterable[Point],
    momentum: float,
    ahead: bool = False,
) -> Steps:
    """With `ahead` this is Nesterov's method, which adds the next velocity instead."""
    x, _, gradient = start
    velocity = 0.0
    for rate in rates:
        velocity = momentum * velocity + gradient
        aim = x - rate * (gradient + momentum * velocity if ahead else velocity)
        x = objective.clip(aim)
        if objective.box:
            velocity = velocity * (x == aim)  # a bound stops the ball
        value, gradient = objective.evaluate(x)
        yield x, value, gradient, rate


def adagrad(objective: Objective, start: Sample, rates: Iterable[Point], eps: float) -> Steps:
    x, _, gradient = start
    squares = 0.0
    for rate in rates:
        squares = squares + gradient * gradient
        x = objective.clip(x - rate * gradient / (squares**0.5 + eps))
        value, gradient = objective.evaluate(x)
        yield x, value, gradient, rate


def rmsprop(
    objective: Objective, start: Sample, rates: Iterable[Point], beta2: float, eps: float
) -> Steps:
    x, _, gradient = start
    square = 0.0
    for rate in rates:
        square = beta2 * square + (1 - beta2) * gradient * gradient
        x = objective.clip(x - rate * gradient / (square**0.5 + eps))
        value, gradient = objective.evaluate(x)
        yield x, value, gradient, rate


def adam(
    objective: Objective,
    start: Sample,
    rates: Iterable[Point],
    beta1: float,
    beta2: float,
    eps: float,
) -> Steps:
    x, _, gradient = start
    mean = square = 0.0
    for t, rate in enumerate(rates, 1):
        mean = beta1 * mean + (1 - beta1) * gradient
        square = beta2 * square + (1 - beta2) * gradient * gradient
        unbiased_mean, unbiased_square = mean / (1 - beta1**t), square / (1 - beta2**t)
        x = objective.clip(x - rate * unbiased_mean / (unbiased_square**0.5 + eps))
        value, gradient = objective.evaluate(x)
        yield x, value, gradient, rate


def hot_cold(objective: Objective, start: Sample, rates: Iterable[Point]) -> Steps:
    """Try each variable a step up and a step down, and keep what is best. Uses no gradient."""
    here = start
    axes = [axis(start.x, index) for index in range(len(objective.names))]
    for rate in rates:
        for direction in axes:
            trials = (objective.clip(here.x + side * rate * direction) for side in (1, -1))
            here = min([here, *map(objective.sample, trials)], key=lambda sample: sample.value)
        yield *here, rate
