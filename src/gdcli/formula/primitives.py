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
lazy from scipy import special

from gdcli.formula.operations import OPERATIONS
from gdcli.formula.rules import rule
from gdcli.problem.space import Array

type Primitives[N] = Mapping[str, Callable[..., N]]

# `math` and NumPy have these under the same name.
_STANDARD = (
    *("exp", "expm1", "log", "log1p", "log2", "log10", "sqrt", "cbrt", "hypot", "pow"),
    *("sin", "cos", "tan", "asin", "acos", "atan", "atan2"),
    *("sinh", "cosh", "tanh", "asinh", "acosh", "atanh"),
)
# On fewer numbers than this, a whole run of calls to `math` costs less than importing SciPy.
_WORTH_SCIPY = 50_000

FLOATS: Primitives[float] = {
    **{name: getattr(math, name) for name in (*_STANDARD, "erf", "erfc")},
    "abs": abs,
    "min": min,
    "max": max,
    "sign": lambda a: float((a > 0) - (a < 0)),
}


@cache
def arrays() -> Primitives[Array]:
    """A failure gives inf or NaN, where floats raise."""
    return {
        **{name: getattr(np, name) for name in (*_STANDARD, "abs", "sign")},
        "min": np.minimum,
        "max": np.maximum,
        "erf": _special(math.erf, lambda a: special.erf(a)),
        "erfc": _special(math.erfc, lambda a: special.erfc(a)),
    }


def _special(
    on_float: Callable[[float], float], on_array: Callable[[Array], Array]
) -> Callable[[Array], Array]:
    def function(a: Array) -> Array:
        if np.size(a) >= _WORTH_SCIPY:
            return on_array(a)
        return np.fromiter(map(on_float, np.ravel(a).tolist()), float).reshape(np.shape(a))

    return function


def implementation[N](operation: str, primitives: Primitives[N]) -> Callable[..., N]:
    if operation in primitives:
        return primitives[operation]
    parameters = ",".join("abc"[: OPERATIONS[operation].arity])
    code = compile(f"run = lambda {parameters}: {rule(operation).code}", "<operation>", "exec")
    return cast("Callable[..., N]", link(code, primitives))


def link[N](code: CodeType, primitives: Primitives[N], **more: object) -> object:
    """The function `run` that `code` defines, given all that it calls."""
    inner = (part for part in code.co_consts if isinstance(part, CodeType))
    called = {name for part in (code, *inner) for name in part.co_names} & OPERATIONS.keys()
    namespace = {name: implementation(name, primitives) for name in called} | more
    exec(code, namespace)
    return namespace["run"]


@cache
def on_floats(operation: str) -> Callable[..., float]:
    return implementation(operation, FLOATS)


@cache
def on_arrays(operation: str) -> Callable[..., Array]:
    return implementation(operation, arrays())
