"""Looks along the constraints for a lower point, where the derivatives cannot decide."""

from collections.abc import Iterator
from enum import Enum, auto

import numpy as np

from gdcli.problem.space import Array, Flags
from gdcli.steps.constrained.descent import descend, has_run_away, last_of
from gdcli.steps.constrained.iterate import Iterate
from gdcli.steps.constrained.restoration import restore
from gdcli.verdict.constrained.second_order import Model
from gdcli.verdict.constrained.shape import Inspection
from gdcli.verdict.finding import Shape

# In units of the variables' sizes. Steps are finer where a function has its features.
_DISTANCES = (
    *(1e-12, 1e-9, 1e-7, 1e-5, 1e-4, 1e-3, 4e-3, 0.015, 0.06, 0.25, 0.5, 1, 2, 8, 60),
    *(1e3, 1e5, 1e7, 1e9, 1e12, 1e15, 1e20),
)
_FAR_ENOUGH = 100  # sizes, and times the noise: from here a descent does better than a walk
_MIXES, _AXES = 4, 8  # directions of each sort; a large problem gets one
_NUDGE = 0.03  # from where a descent may find a valley that bends away from every straight line
_NUDGED_STEPS = 8
_NEGLIGIBLE = 1e-20  # of the objective's unit: a fall this small and…
_CLOSE = 1e-3  # …this near only leads to the bottom of the same flat minimum
_THROWN_BACK = 1e-3  # of the way, if that is all that the constraints leave of it
_UNBALANCED = 1e-6
_MOVES = 0.01  # of the largest share: a variable that takes part in a direction


class Outcome(Enum):
    FALLS = auto()
    RISES = auto()
    LEVEL = auto()
    BLOCKED = auto()  # by a constraint
    LOST = auto()  # no feasible point was found that way, though none may exist


def probe(model: Model) -> Inspection:
    at, level, is_lost = model.at, [], False
    for direction, kept in _directions(model):
        if not 0 < (longest := (abs(direction) / at.scales.size).max()) < np.inf:
            continue
        direction = direction / longest
        outcomes = set[Outcome]()
        for side in (direction, -direction):
            outcome, end = _walk(model, side, kept)
            if outcome is Outcome.FALLS:
                return _fallen(model, end)
            outcomes.add(outcome)
        is_lost = is_lost or Outcome.LOST in outcomes
        if Outcome.LEVEL in outcomes:
            level.append((direction, outcomes))
    is_valley = bool(level)
    for end in _descents_from_nearby(model):
        if _is_lower(model, end):
            return _fallen(model, end)
        is_valley = is_valley or (_is_as_low(model, end) and _distance(at, end) > _NUDGE / 2)
    if model.curves_down:
        return Inspection(Shape.STATIONARY, model.duals)
    if is_lost:
        return Inspection(Shape.UNCLEAR, model.duals)
    if (is_valley and has_run_away(at)) or any(_fades(model, *each) for each in level):
        return Inspection(Shape.PLATEAU, model.duals)
    return Inspection(Shape.VALLEY if is_valley else Shape.FLAT, model.duals)


def _fallen(model: Model, lower: Iterate) -> Inspection:
    is_level = not model.unbalanced(_UNBALANCED).any()
    return Inspection(Shape.STATIONARY if is_level else Shape.SLOPE, model.duals, lower)


def _directions(model: Model) -> Iterator[tuple[Array, Flags]]:
    """Where a lower point would be, each with the rows to stay on."""
    at, size = model.at, model.at.scales.size
    is_small = at.program.is_small
    if not model.is_stationary:
        yield model.newton, model.binding
        yield model.downhill.step, model.downhill.face.working
    share = np.zeros(len(size))
    for _ in range(_MIXES if is_small else 1):
        if (softest := model.softest(model.random_direction(), size)) is not None:
            share += abs(softest / size) / abs(softest / size).max()
            yield softest, model.binding
    for index in np.argsort(-share)[: _AXES if is_small else 1]:
        if share[index] > _MOVES:
            axis = 1.0 * (np.arange(len(size)) == index)
            if (softest := model.softest(axis, size)) is not None:
                yield softest, model.binding
    loose = at.active & ~model.binding
    if loose.any():  # into the corner that they make
        inward = -(at.force(loose / at.norms) - at.gradient) * size**2
        yield model.tangent.along(inward / size**2), model.binding
    if model.is_cusp or not model.downhill.is_optimal:
        yield -at.gradient * size**2, at.program.is_equality


def _walk(model: Model, direction: Array, kept: Flags) -> tuple[Outcome, Iterate]:
    """Out until the value changes by more than its noise, and on for as long as it falls."""
    at = lowest = model.at
    face = model.tangent if np.array_equal(kept, model.binding) else None
    outcome, is_turned = Outcome.LEVEL, False
    for distance in _DISTANCES:
        there = restore(at.moved(at.x + distance * direction), kept, face)
        if there is None:
            outcome = Outcome.BLOCKED if is_turned or distance > _NUDGE else Outcome.LOST
            break
        noise = model.noise + there.noise(model.multipliers)
        is_turned = is_turned or bool((there.active & ~kept).any())
        if there.value < lowest.value - noise:
            lowest = there
            if distance > _FAR_ENOUGH and at.value - there.value > _FAR_ENOUGH * noise:
                break
        elif there.value > lowest.value + noise:
            outcome = Outcome.BLOCKED if is_turned else Outcome.RISES
            break
        reached = _distance(at, there)
        if reached < _THROWN_BACK * distance or (distance > 1 and reached < distance / 4):
            outcome = Outcome.BLOCKED
            break
    if _is_lower(model, lowest):
        return Outcome.FALLS, lowest
    return outcome, at


def _descents_from_nearby(model: Model) -> Iterator[Iterate]:
    at, size = model.at, model.at.scales.size
    for _ in range(2 if at.program.is_small else 1):
        if (softest := model.softest(model.random_direction(), size)) is None:
            return
        nudge = _NUDGE * softest / (abs(softest) / size).max()
        for x in (at.x + nudge, at.x - nudge):
            if nudged := restore(at.moved(x), model.binding, model.tangent):
                yield last_of(descend(nudged), nudged, _NUDGED_STEPS)


def _is_as_low(model: Model, there: Iterate) -> bool:
    return there.value - model.at.value <= model.noise + there.noise(model.multipliers)


def _is_lower(model: Model, there: Iterate) -> bool:
    fall = model.at.value - there.value
    if fall <= model.noise + there.noise(model.multipliers):
        return False
    return fall > _NEGLIGIBLE * model.at.scales.unit or _distance(model.at, there) > _CLOSE


def _distance(at: Iterate, there: Iterate) -> float:
    return float((abs(there.x - at.x) / at.scales.size).max())


def _fades(model: Model, direction: Array, outcomes: set[Outcome]) -> bool:
    """A true floor is exactly level. Anything else only fades, as exp(-x) does."""
    at = model.at
    moves = abs(direction) / at.scales.size > _MOVES
    return (
        (Outcome.RISES in outcomes and not at.program.has_kinks)
        or bool((model.unbalanced(_UNBALANCED) & moves).any())
        or at.program.oracle.objective.underflows(at.program.point(at.x))
    )
