"""Stand-ins for expensive programs. Each is shifted and rotated by a seed. Its minimum is 0."""

import math
import zlib
from typing import NamedTuple

import numpy as np


def ramp(z, top):
    return np.geomspace(1, top, len(z))


def rosenbrock(z):
    x = 4 * z + 1
    return np.sum(100 * (x[1:] - x[:-1] ** 2) ** 2 + (x[:-1] - 1) ** 2)


def ackley(z):
    x = 20 * z
    return 20 + math.e - 20 * np.exp(-0.2 * np.sqrt(np.mean(x**2))) - np.exp(ripple(x))


def ripple(x):
    return np.mean(np.cos(2 * np.pi * x))


def levy(z):
    w = 1 + 3 * z
    inner = np.sum((w[:-1] - 1) ** 2 * (1 + 10 * np.sin(np.pi * w[:-1] + 1) ** 2))
    return (
        np.sin(np.pi * w[0]) ** 2 + inner + (w[-1] - 1) ** 2 * (1 + np.sin(2 * np.pi * w[-1]) ** 2)
    )


def basins(z):
    others = np.random.default_rng(len(z)).uniform(-0.6, 0.6, (5, len(z)))
    depths = np.r_[1, np.linspace(0.8, 0.4, 5)]
    distances = np.sum((z - np.vstack([0 * z, others])) ** 2, axis=1)
    return 1 - np.max(depths * np.exp(-distances / (0.03 * len(z))))


def zakharov(z):
    lean = np.arange(1, len(z) + 1) @ z
    return 4 * z @ z + lean**2 + lean**4


def griewank(z):
    x = 40 * z
    return 1 + x @ x / 400 - np.prod(np.cos(x / np.sqrt(np.arange(1, len(z) + 1))))


def styblinski(z):
    x = 8 * z - 2.903534027771177
    return np.sum(x**4 - 16 * x**2 + 5 * x + 78.33233140754282)


SHAPES = {
    "bowl": lambda z: ramp(z, 10) @ z**2,
    "narrow bowl": lambda z: ramp(z, 1000) @ z**2,
    "lopsided": lambda z: np.sum(np.exp(5 * z) - 5 * z - 1),
    "powers": lambda z: np.sum(abs(2 * z) ** np.linspace(2, 5, len(z))),
    "cone": lambda z: np.sqrt(ramp(z, 10) @ z**2),
    "well": lambda z: 1 - np.exp(-3 * ramp(z, 5) @ z**2 / len(z)),
    "Rosenbrock": rosenbrock,
    "Rastrigin": lambda z: np.mean((6 * z) ** 2) + 3 * (1 - ripple(6 * z)),
    "Ackley": ackley,
    "Levy": levy,
    "steps": lambda z: ramp(z, 5) @ np.round(12 * z) ** 2,
    "basins": basins,
    "few matter": lambda z: np.log1p(30 * z[0] ** 2 + 10 * z[1] ** 2) + 0.01 * z @ z,
    # These were first run once the tuner was finished.
    "Zakharov": zakharov,
    "Griewank": griewank,
    "Styblinski": styblinski,
    "banana": lambda z: z[0] ** 2 + 30 * np.sum((z[1:] - 1.5 * z[0] ** 2) ** 2),
    "log cosh": lambda z: ramp(z, 8) @ np.log(np.cosh(6 * z)),
    "kinks": lambda z: ramp(z, 4) @ abs(z),
    "terraces": lambda z: np.floor(40 * np.sqrt(ramp(z, 4) @ z**2)),
    "wavy bowl": lambda z: z @ z + 0.02 * np.sum(np.sin(14 * z) ** 2),
    "saturating": lambda z: 1 - 1 / (1 + 4 * ramp(z, 20) @ z**2 / len(z)),
}


class Case(NamedTuple):
    shape: str
    size: int
    noise: float = 0.0  # as a share of the starting gap
    integers: int = 0
    categories: int = 0
    crashes: bool = False
    outliers: bool = False
    rotated: bool = True

    def __str__(self):
        traits = ("noise", "integers", "categories", "crashes", "outliers")
        return ", ".join([f"{self.shape} {self.size}", *(t for t in traits if getattr(self, t))])


DEVELOPMENT = [
    Case("bowl", 5),
    Case("narrow bowl", 8),
    Case("lopsided", 4),
    Case("lopsided", 10),
    Case("powers", 5),
    Case("cone", 3),
    Case("well", 6),
    Case("Rosenbrock", 2),
    Case("Rosenbrock", 5),
    Case("Rastrigin", 3),
    Case("Ackley", 4),
    Case("Levy", 6),
    Case("steps", 4),
    Case("basins", 2),
    Case("basins", 4),
    Case("few matter", 8, rotated=False),
    Case("bowl", 3, noise=0.1),
    Case("lopsided", 6, noise=0.02),
    Case("Rosenbrock", 3, noise=0.002),
    Case("well", 4, noise=0.03, outliers=True),
    Case("lopsided", 5, integers=2),
    Case("well", 4, categories=1),
    Case("powers", 6, integers=1, categories=2),
    Case("lopsided", 3, crashes=True),
    Case("cone", 5, crashes=True),
]
HELD_OUT = [
    Case("Zakharov", 4),
    Case("Griewank", 5),
    Case("Styblinski", 3),
    Case("banana", 3),
    Case("banana", 7),
    Case("log cosh", 9),
    Case("kinks", 4),
    Case("terraces", 3),
    Case("wavy bowl", 2),
    Case("saturating", 6),
    Case("log cosh", 4, noise=0.05),
    Case("saturating", 2, noise=0.02, outliers=True),
    Case("Zakharov", 6, integers=3),
    Case("log cosh", 5, integers=1, categories=1),
    Case("banana", 4, crashes=True),
]
WHOLE, LEVELS = 20, "abcd"  # an integer runs from 0 to WHOLE


class Program:
    """Called with a setting, it gives a noisy output or raises. `gap` is the truth."""

    def __init__(self, case, seed):
        self.case = case
        self.rng = rng = np.random.default_rng([seed, zlib.crc32(str(case).encode())])
        size = case.size - case.categories
        self.best = 0.5 + rng.choice([-1, 1], size) * rng.uniform(0.1, 0.35, size)
        self.best[: case.integers] = np.round(self.best[: case.integers] * WHOLE) / WHOLE
        self.turn = np.linalg.qr(rng.normal(size=(size, size)))[0] if case.rotated else np.eye(size)
        self.spans = np.where(np.arange(size) < case.integers, WHOLE, 1)
        self.bounds = {f"x{i}": (0, int(span)) for i, span in enumerate(self.spans)}
        self.integer = list(self.bounds)[: case.integers]
        self.choice = {f"c{i}": list(LEVELS) for i in range(case.categories)}
        # A wrong category costs something, and moves the best setting of the others.
        self.costs = [rng.permutation([0, 0.1, 0.3, 0.6]) for _ in self.choice]
        self.moves = rng.normal(0, 0.05, (case.categories, len(LEVELS), size))
        wall = rng.normal(size=size)
        self.wall = wall / np.linalg.norm(wall)
        self.start = {name: high / 2 for name, (_, high) in self.bounds.items()}
        self.start |= dict.fromkeys(self.choice, LEVELS[0])
        self.unit = SHAPES[case.shape](self.turn @ (0.5 - self.best))

    def offset(self, setting):
        return np.array([setting[name] for name in self.bounds]) / self.spans - self.best

    def crashes(self, setting):
        return self.case.crashes and self.wall @ self.offset(setting) > 0.05

    def gap(self, setting):
        """As a share of the gap in the middle of the bounds."""
        offset, cost = self.offset(setting), 0.0
        for name, costs, moves in zip(self.choice, self.costs, self.moves, strict=True):
            level = LEVELS.index(setting[name])
            offset, cost = offset + moves[level], cost + costs[level]
        return float(SHAPES[self.case.shape](self.turn @ offset) / self.unit + cost)

    def __call__(self, **setting):
        if self.crashes(setting):
            raise RuntimeError("crashed")
        output = 1 + self.gap(setting) + self.rng.normal(0, self.case.noise)
        return 100 * output if self.case.outliers and self.rng.random() < 0.05 else output
