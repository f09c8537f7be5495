"""Sparse Gaussian elimination, on the constraints and on the Hessian that they leave."""

from collections.abc import Container, Iterable, Sequence
from typing import NamedTuple

from gdcli.formula.precise.numbers import DIGITS, ONE, ZERO, Precise, is_number, precise
from gdcli.formula.precise.tape import Matrix, Vector, add_to

CANCELLED = precise(f"1e-{DIGITS * 3 // 4}")  # of what it came from: only rounding is left
_BONUS = 1e50  # for a preferred pivot, which there are digits enough to afford


def dot(vector: Vector, other: Vector) -> Precise:
    return sum((entry * other[i] for i, entry in vector.items() if i in other), ZERO)


class _Pivot(NamedTuple):
    variable: int
    row: Vector
    factors: Vector  # of the earlier rows that were taken from it


class Constraints:
    """Rows of a Jacobian, each solved for one basic variable. The other variables are free."""

    def __init__(self, size: Sequence[Precise]) -> None:
        self._size = size
        self._pivots: list[_Pivot] = []

    @property
    def basic(self) -> list[int]:
        return [pivot.variable for pivot in self._pivots]

    def add(self, gradient: Vector, preferred: Container[int]) -> bool:
        """Take a row, unless it follows from the earlier ones."""
        if not all(map(is_number, gradient.values())):
            return False
        row, factors = self._reduced(gradient)
        least = CANCELLED * max((self._weight(gradient, i) for i in gradient), default=ZERO)
        row = {i: entry for i, entry in row.items() if self._weight(row, i) > least}
        if row:
            basic = max(row, key=lambda i: self._weight(row, i) * (_BONUS if i in preferred else 1))
            self._pivots.append(_Pivot(basic, row, factors))
        return bool(row)

    def solve(self, changes: Vector, free: Vector | None = None) -> Vector:
        """The move that changes each row so, given that of the free variables."""
        sides: Vector = {}
        for index, (_, _, factors) in enumerate(self._pivots):
            if index in changes or not factors.keys().isdisjoint(sides.keys()):
                sides[index] = changes.get(index, ZERO) - dot(factors, sides)
        move = dict(free or {})
        for index, (variable, row, _) in reversed(list(enumerate(self._pivots))):
            if index in sides or not row.keys().isdisjoint(move.keys()):
                move[variable] = (sides.get(index, ZERO) - dot(row, move)) / row[variable]
        return move

    def split(self, gradient: Vector) -> tuple[Vector, list[Precise]]:
        """The slope by each free variable, and the rise for a unit change of each row."""
        reduced, weights = self._reduced(gradient)
        for index in reversed(range(len(self._pivots))):
            add_to(weights, self._pivots[index].factors, -weights.get(index, ZERO))
        return reduced, [weights.get(index, ZERO) for index in range(len(self._pivots))]

    def tangents(self) -> Matrix:
        """How each variable moves with the free ones."""
        moves: Matrix = {i: {i: ONE} for i in range(len(self._size))}
        for variable, row, _ in reversed(self._pivots):
            moves[variable] = {}
            for other in row.keys() - {variable}:
                add_to(moves[variable], moves[other], -row[other] / row[variable])
        return moves

    def _weight(self, row: Vector, variable: int) -> Precise:
        return abs(row[variable]) * self._size[variable]

    def _reduced(self, vector: Vector) -> tuple[Vector, Vector]:
        rest, factors = dict(vector), {}
        for index, (variable, row, _) in enumerate(self._pivots):
            if variable in rest:
                factors[index] = rest[variable] / row[variable]
                add_to(rest, row, -factors[index])
                del rest[variable]
        return rest, factors


def congruence(matrix: Matrix, tangents: Matrix) -> Matrix:
    """Zᵀ·matrix·Z"""
    result: Matrix = {}
    for variable, row in matrix.items():
        across: Vector = {}
        for other, entry in row.items():
            add_to(across, tangents[other], entry)
        for free, share in tangents[variable].items():
            add_to(result.setdefault(free, {}), across, share)
    return result


class Cholesky:
    """LDLᵀ of as much of a matrix as is clearly positive definite."""

    def __init__(self, matrix: Matrix, variables: Iterable[int], least: Vector) -> None:
        """`least` is the smallest pivot that counts, for each variable."""
        self.rest = {variable: dict(matrix.get(variable, {})) for variable in variables}
        self.rows: Matrix = {}
        for variable in list(self.rest):
            floor = max(
                CANCELLED * abs(matrix.get(variable, {}).get(variable, ZERO)), least[variable]
            )
            row = self.rest[variable]
            if row.get(variable, ZERO) > floor and all(map(is_number, row.values())):
                self._eliminate(variable)

    @property
    def pivots(self) -> Vector:
        return {variable: row[variable] for variable, row in self.rows.items()}

    def reduce(self, vector: Vector) -> Vector:
        """Forward substitution. For a gradient, it leaves the slopes along the valley's floor."""
        result = dict(vector)
        for variable, row in self.rows.items():
            if variable in result:
                own = result[variable]
                add_to(result, row, -own / row[variable])
                result[variable] = own
        return result

    def complete(self, sides: Vector, rest: Vector) -> Vector:
        """Back substitution, given the solution for the variables that were not eliminated."""
        result = dict(rest)
        for variable, row in reversed(self.rows.items()):
            result[variable] = (sides.get(variable, ZERO) - dot(row, result)) / row[variable]
        return result

    def _eliminate(self, variable: int) -> None:
        row = {i: entry for i, entry in self.rest[variable].items() if i in self.rest}
        self.rows[variable] = row
        del self.rest[variable]
        for other in row.keys() - {variable}:
            add_to(self.rest[other], row, -row[other] / row[variable])
            self.rest[other].pop(variable, None)
