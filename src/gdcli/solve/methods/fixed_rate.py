"""Methods that step by a rate they are given. Constants and conventions are PyTorch's."""

from collections.abc import Iterable

from gdcli.problem.objective import Sample, Steps
from gdcli.problem.oracle import Oracle
from gdcli.problem.space import Point, axis, where


def gd(oracle: Oracle, start: Sample, rates: Iterable[Point]) -> Steps:
    x, _, gradient = start
    # This loop is the hottest, so it counts for the oracle and spares a call.
    evaluate, box = oracle.objective.evaluate, oracle.box
    for rate in rates:
        x = x - rate * gradient
        if box:
            x = box.clip(x)
        oracle.evaluations += 1
        value, gradient = evaluate(x)
        yield x, value, gradient, rate


def heavy_ball(
    oracle: Oracle,
    start: Sample,
    rates: Iterable[Point],
    momentum: float,
    ahead: bool = False,
) -> Steps:
    """With `ahead` this is Nesterov's method, which adds the next velocity instead."""
    x, _, gradient = start
    velocity: Point = 0.0
    for rate in rates:
        velocity = momentum * velocity + gradient
        direction: Point = gradient + momentum * velocity if ahead else velocity
        aim = x - rate * direction
        x = oracle.clip(aim)
        if oracle.box:
            velocity = where(x == aim, velocity, 0.0)  # a bound stops the ball
        value, gradient = oracle.evaluate(x)
        yield x, value, gradient, rate


def adagrad(oracle: Oracle, start: Sample, rates: Iterable[Point], eps: float) -> Steps:
    x, _, gradient = start
    squares: Point = 0.0
    for rate in rates:
        squares = squares + gradient * gradient
        x = oracle.clip(x - rate * gradient / (squares**0.5 + eps))
        value, gradient = oracle.evaluate(x)
        yield x, value, gradient, rate


def rmsprop(
    oracle: Oracle, start: Sample, rates: Iterable[Point], beta2: float, eps: float
) -> Steps:
    x, _, gradient = start
    square: Point = 0.0
    for rate in rates:
        square = beta2 * square + (1 - beta2) * gradient * gradient
        x = oracle.clip(x - rate * gradient / (square**0.5 + eps))
        value, gradient = oracle.evaluate(x)
        yield x, value, gradient, rate


def adam(
    oracle: Oracle,
    start: Sample,
    rates: Iterable[Point],
    beta1: float,
    beta2: float,
    eps: float,
) -> Steps:
    x, _, gradient = start
    mean: Point = 0.0
    square: Point = 0.0
    for t, rate in enumerate(rates, 1):
        mean = beta1 * mean + (1 - beta1) * gradient
        square = beta2 * square + (1 - beta2) * gradient * gradient
        unbiased_mean, unbiased_square = mean / (1 - beta1**t), square / (1 - beta2**t)
        x = oracle.clip(x - rate * unbiased_mean / (unbiased_square**0.5 + eps))
        value, gradient = oracle.evaluate(x)
        yield x, value, gradient, rate


def hot_cold(oracle: Oracle, start: Sample, rates: Iterable[Point]) -> Steps:
    """Try each variable a step up and a step down, and keep what is best. Uses no gradient."""
    here = start
    axes = [axis(start.x, index) for index in range(len(oracle.problem.names))]
    for rate in rates:
        for direction in axes:
            trials = (oracle.clip(here.x + side * rate * direction) for side in (1, -1))
            here = min([here, *map(oracle.sample, trials)], key=lambda sample: sample.value)
        yield *here, rate
