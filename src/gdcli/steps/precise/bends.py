"""Moves that are straight in the arguments of a formula's functions, and so bend in its variables.

A curved valley is where some argument keeps its value, and a flat minimum where some argument has
a zero of high order. So each is given an aim, and is held there as a constraint would be.
"""

from collections.abc import Mapping

from gdcli.formula.precise.numbers import Precise
from gdcli.formula.precise.tape import Vector
from gdcli.formula.switches import Kind, Switch
from gdcli.steps.precise.elimination import dot
from gdcli.steps.precise.expansion import Expansion
from gdcli.steps.precise.surface import Coordinates, moved

_HIGHEST_ORDER = 100  # of a zero; a greater multiple of Newton's step is an asymptote's


def round_the_bend(
    here: Expansion, held: tuple[Switch, ...], move: Vector, times: Precise
) -> Coordinates | None:
    """A second-order correction: each argument changes as its slope predicts."""
    if not here.surface.is_bent:
        return None
    changes = {node: times * change for node, change in _changes(here, move).items()}
    return _changed(here, held, moved(here.place.x, move, times), changes)


def to_the_zeros(before: Expansion, here: Expansion) -> Coordinates | None:
    """By the secant of each argument's Newton step, which is linear near a zero of any order."""
    earlier, changes = _changes(before, before.newton), _changes(here, here.newton)
    for node in changes.keys() & earlier.keys():
        gone, shrunk = (
            here.sweep.values[node] - before.sweep.values[node],
            earlier[node] - changes[node],
        )
        if shrunk and 1 < gone / shrunk < _HIGHEST_ORDER:
            changes[node] *= gone / shrunk
    return _changed(here, here.place.held, moved(here.place.x, here.newton), changes)


def _changes(here: Expansion, move: Vector) -> dict[int, Precise]:
    gradients, pins = here.sweep.gradients, here.sweep.pins
    return {node: dot(gradients[node], move) for node in here.surface.parts if node not in pins}


def _changed(
    here: Expansion, held: tuple[Switch, ...], near: Coordinates, changes: Mapping[int, Precise]
) -> Coordinates | None:
    values = here.sweep.values
    aims = (Switch(Kind.ZERO, node, offset=values[node] + by) for node, by in changes.items())
    inputs = here.surface.tape.inputs

    def rank(switch: Switch) -> tuple[bool, bool, int]:
        """Bounds, then the innermost arguments, and variables only for what those leave free."""
        is_variable = switch.node in inputs
        return not (is_variable and switch in held), is_variable, switch.node

    _, independent = here.surface.linearized(sorted((*held, *aims), key=rank), here.sweep)
    place = here.surface.place(near, independent)
    return place and place.x
