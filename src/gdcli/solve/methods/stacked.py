"""Levenberg–Marquardt on many points at once. Each has its own damping, and leaves when done."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from gdcli.problem.box import Box
from gdcli.problem.space import TINY, Array, Flags, Indexes, vector

# [J r]ᵀ[J r] by the given parameters, at points (a column for each lane) on their groups' rows.
type Products = Callable[[tuple[int, ...], Array, Indexes], Array]

_FIRST_DAMPING, _LEAST_DAMPING, _HOPELESS_DAMPING = 1e-3, 1e-14, 1e6  # on a diagonal of 1
_AFTER_GOOD, _AFTER_POOR, _AFTER_LOSS = 0.1, 2, 10  # what the damping is multiplied by
_POOR, _GOOD = 0.25, 0.5  # shares of its promised gain that a step gives
_ROUNDING = 1e-13  # of a sum of squares: a smaller rise does not tell against a step
_LOST_MEMORY = 0.25  # of a column's squared length, in each step


class Descents(NamedTuple):
    points: Array
    squares: Array  # the sum of squared residuals; inf where the model is undefined
    steps: Indexes


class Descent(NamedTuple):
    """In the `free` parameters. The others keep the value that they have in each lane."""

    products: Products
    free: tuple[int, ...]
    box: Box | None = None

    def run(
        self,
        points: Array,
        groups: Indexes,
        most_steps: int,
        tolerance: float,
        floors: Array | float = 0.0,
        pinned: Flags | None = None,
    ) -> Descents:
        """Until a step promises less than `tolerance` of the sum of squares, or less than `floors`.

        `pinned` holds some of the free parameters in some lanes.
        """
        points, floors = self.clipped(points), np.broadcast_to(floors, len(groups))
        products = self.products(self.free, points, groups)
        found = Descents(points, products[-1, -1].copy(), np.zeros(len(groups), int))
        lanes = np.flatnonzero(np.isfinite(found.squares))
        products, damping = products[..., lanes], np.full(len(lanes), _FIRST_DAMPING)
        scales = _diagonal(products)
        for _ in range(most_steps if self.free else 0):
            here = found.points[:, lanes]
            held = self.held(here, products) | (False if pinned is None else pinned[:, lanes])
            scales = np.maximum(_LOST_MEMORY * scales, _diagonal(products))
            move = damped_step(products, damping * scales, held)
            promised = gain(products, move)
            enough = tolerance * products[-1, -1] + floors[lanes]
            goes_on = promised * (1 + damping) > enough * np.minimum(1, _FIRST_DAMPING / damping)
            goes_on &= damping < _HOPELESS_DAMPING
            if not goes_on.any():
                break
            lanes, damping, promised = lanes[goes_on], damping[goes_on], promised[goes_on]
            products, scales, here, move = (a[..., goes_on] for a in (products, scales, here, move))
            there = self.moved(here, move)
            trial = self.products(self.free, there, groups[lanes])
            share = (products[-1, -1] * (1 + _ROUNDING) - trial[-1, -1]) / promised
            change = np.where(share > _GOOD, _AFTER_GOOD, np.where(share > _POOR, 1, _AFTER_POOR))
            gains = share > 0
            damping = np.maximum(damping * np.where(gains, change, _AFTER_LOSS), _LEAST_DAMPING)
            products = np.where(gains, trial, products)
            found.points[:, lanes] = np.where(gains, there, here)
            found.squares[lanes] = products[-1, -1]
            found.steps[lanes] += gains
        return found

    def solved(self, points: Array, groups: Indexes) -> Descents:
        """In one step, for parameters that the model is linear in."""
        points = self.clipped(points)
        products = self.products(self.free, points, groups)
        ridge = _LEAST_DAMPING * _diagonal(products)
        there = self.moved(points, damped_step(products, ridge, np.False_))
        squares = products[-1, -1] - gain(products, (there - points)[list(self.free)])
        squares = np.where(np.isfinite(squares), abs(squares), np.inf)
        return Descents(there, squares, np.zeros(len(groups), int))

    def held(self, points: Array, products: Array) -> Flags:
        """The free parameters that a bound keeps from going downhill."""
        if self.box is None:
            return np.full((len(self.free), 1), False)
        free = list(self.free)
        inner = Box(*(vector(side)[free, None] for side in self.box))
        return np.asarray(inner.blocks(points[free], -products[:-1, -1]))

    def moved(self, points: Array, move: Array) -> Array:
        there = points.copy()
        there[list(self.free)] += move
        return self.clipped(there)

    def clipped(self, points: Array) -> Array:
        return points.copy() if self.box is None else vector(self.box.clip(points.T)).T


def damped_step(products: Array, ridge: Array, held: Flags | np.bool) -> Array:
    """Gauss and Newton's, with `ridge` added to the diagonal of JᵀJ."""
    size, lanes = ridge.shape
    lengths = np.sqrt(_diagonal(products) + ridge)
    inverse = np.where(held | (lengths < TINY), 0, 1 / lengths)
    matrices = products[:-1, :-1] * inverse * inverse[:, None]
    matrices[range(size), range(size)] = 1
    sides = -products[:-1, -1] * inverse
    if lanes < size * size:
        try:
            return inverse * np.linalg.solve(matrices.T, sides.T[..., None])[..., 0].T
        except np.linalg.LinAlgError:  # one singular matrix fails them all
            pass
    return inverse * _eliminated(matrices, sides)


def gain(products: Array, move: Array) -> Array:
    """How far a move lowers the sum of squares, if the model is linear."""
    bend = np.einsum("ijl,jl->il", products[:-1, :-1], move)
    return np.asarray(-np.einsum("il,il->l", move, 2 * products[:-1, -1] + bend))


def scaled_curvatures(products: Array, held: Flags | None = None) -> tuple[Array, Array]:
    """By lane: JᵀJ with columns of length 1, in which a held parameter stands apart; and the
    lengths that the columns had."""
    matrices = products[:-1, :-1].T
    lengths = np.sqrt(matrices.diagonal(0, 1, 2)) + TINY
    is_free = np.full(lengths.shape, True) if held is None else ~held.T
    shares = is_free / lengths
    scaled = np.nan_to_num(matrices * shares[:, None] * shares[..., None], posinf=0, neginf=0)
    return scaled + np.eye(lengths.shape[1]) * ~is_free[:, None], lengths


def _diagonal(products: Array) -> Array:
    return np.asarray(np.einsum("iil->il", products)[:-1])


def _eliminated(matrices: Array, sides: Array) -> Array:
    """Gauss and Jordan's elimination, on all lanes at once. A definite one needs no pivots."""
    system = np.concatenate([matrices, sides[:, None]], axis=1)
    for index in range(len(sides)):
        row = system[index, index + 1 :] / system[index, index]
        system[:, index + 1 :] -= system[:, index, None] * row
        system[index, index + 1 :] = row
    return system[:, -1]
