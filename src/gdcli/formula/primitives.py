"""The functions that generated code calls, for each kind of number.

A kind of number is a mapping of these names to functions, and supports + - * / and whole powers.
Every other operation is built from them, unless the mapping has its own version.
"""

import math
from collections.abc import Callable, Mapping
from functools import cache
from types import CodeType
from typing import cast

lazy import numpy as np

from gdcli.formula import special
from gdcli.formula.operations import OPERATIONS
from gdcli.formula.rules import rule
from gdcli.problem.space import Array, Flags

type Primitives[N] = Mapping[str, Callable[..., N]]
type Code = tuple[CodeType, ...]  # to be run in order, in one namespace

# `math` and NumPy have these under the same name.
_STANDARD = (
    *("exp", "expm1", "log", "log1p", "log2", "log10", "sqrt", "cbrt", "hypot", "pow"),
    *("sin", "cos", "tan", "asin", "acos", "atan", "atan2"),
    *("sinh", "cosh", "tanh", "asinh", "acosh", "atanh"),
)

FLOATS: Primitives[float] = {
    **{name: getattr(math, name) for name in (*_STANDARD, "erf", "erfc", "gamma", "lgamma")},
    "polygamma": special.polygamma,
    "besselj": special.besselj,
    "abs": abs,
    "min": min,
    "max": max,
    "sign": lambda a: float((a > 0) - (a < 0)),
    "less": lambda a, b: 1.0 if a < b else 0.0 if a >= b else math.nan,
    "less_equal": lambda a, b: 1.0 if a <= b else 0.0 if a > b else math.nan,
    "equal": lambda a, b: 1.0 if a == b else 0.0 if a < b or a > b else math.nan,
    "where": lambda a, b, c: b if a == 1 else c if a == 0 else math.nan,
    "is_finite": lambda a: float(math.isfinite(a)),
}


@cache
def arrays() -> Primitives[Array]:
    """A failure gives inf or NaN, where floats raise."""
    return {
        **{name: getattr(np, name) for name in (*_STANDARD, "abs", "sign")},
        "min": np.minimum,
        "max": np.maximum,
        **{name: special.on_arrays(name, FLOATS[name]) for name in special.NAMES},
        "less": lambda a, b: _either(a < b, 1.0, a >= b, 0.0),
        "less_equal": lambda a, b: _either(a <= b, 1.0, a > b, 0.0),
        "equal": lambda a, b: _either(a == b, 1.0, (a < b) | (a > b), 0.0),
        "where": lambda a, b, c: _either(a == 1, b, a == 0, c),
        "is_finite": lambda a: np.isfinite(a).astype(float),
    }


def _either(
    is_first: Flags, first: Array | float, is_second: Flags, second: Array | float
) -> Array:
    return np.where(is_first, first, np.where(is_second, second, np.nan))


def implementation[N](operation: str, primitives: Primitives[N]) -> Callable[..., N]:
    if operation in primitives:
        return primitives[operation]
    parameters = ",".join("abc"[: OPERATIONS[operation].arity])
    code = compile(f"run = lambda {parameters}: {rule(operation).code}", "<operation>", "exec")
    return cast("Callable[..., N]", link((code,), primitives))


def link[N](code: Code, primitives: Primitives[N], **more: object) -> object:
    """The function `run` that `code` defines, given all that it calls."""
    inner = (part for piece in code for part in piece.co_consts if isinstance(part, CodeType))
    called = {name for part in (*code, *inner) for name in part.co_names} & OPERATIONS.keys()
    namespace = {name: implementation(name, primitives) for name in called} | more
    for piece in code:
        exec(piece, namespace)
    return namespace["run"]


@cache
def on_floats(operation: str) -> Callable[..., float]:
    return implementation(operation, FLOATS)


@cache
def on_arrays(operation: str) -> Callable[..., Array]:
    return implementation(operation, arrays())
