"""Every operation that a formula can hold, and how to compute it on floats and on arrays."""

import math
from functools import cache
from typing import Any

lazy import numpy as np

# Python source for each operator. A function is called by its own name.
OPERATORS = {"add": "{}+{}", "sub": "{}-{}", "mul": "{}*{}", "div": "{}/{}", "neg": "-{}"}

# The functions that `math` and NumPy have under the same name.
STANDARD = (
    *("exp", "expm1", "log", "log1p", "log2", "log10", "sqrt", "cbrt", "hypot", "pow"),
    *("sin", "cos", "tan", "asin", "acos", "atan", "atan2"),
    *("sinh", "cosh", "tanh", "asinh", "acosh", "atanh"),
)
FUNCTIONS = (*STANDARD, "abs", "min", "max", "erf", "erfc", "sigmoid", "softplus")
KINKS = ("abs", "min", "max")
BINARY = ("add", "sub", "mul", "div", "pow", "hypot", "atan2", "min", "max")

# Functions that are written in terms of the others.
DEFINED = {
    "relu": "max(a, 0)",
    "square": "a^2",
    "sec": "1/cos(a)",
    "csc": "1/sin(a)",
    "cot": "cos(a)/sin(a)",
    "sech": "1/cosh(a)",
    "csch": "1/sinh(a)",
    "coth": "1/tanh(a)",
}
ALIASES = {
    "ln": "log",
    "fabs": "abs",
    "power": "pow",
    "minimum": "min",
    "maximum": "max",
    **{f"arc{name[1:]}": name for name in STANDARD if name.startswith("a")},
}


def _sigmoid(a: float) -> float:
    small = math.exp(-abs(a))
    return (1.0 if a >= 0 else small) / (1 + small)


def _softmax(a: float, b: float, width: float) -> float:
    """max(a, b) with its corner rounded over `width`."""
    return max(a, b) + width * (width / (math.hypot(a - b, width) + abs(a - b))) / 2


ON_FLOATS: dict[str, Any] = {
    **{name: getattr(math, name) for name in (*STANDARD, "erf", "erfc")},
    "abs": abs,
    "min": min,
    "max": max,
    "sign": lambda a: float((a > 0) - (a < 0)),
    "sigmoid": _sigmoid,
    "softplus": lambda a: max(a, 0.0) + math.log1p(math.exp(-abs(a))),
    "softmax": _softmax,
    "add": lambda a, b: a + b,
    "sub": lambda a, b: a - b,
    "mul": lambda a, b: a * b,
    "div": lambda a, b: a / b,
    "neg": lambda a: -a,
}


@cache
def on_arrays() -> dict[str, Any]:
    """The same functions for NumPy, where a failure gives inf or NaN instead of raising."""
    scalar_only = ("erf", "erfc", "softmax")
    return {
        **{name: getattr(np, name) for name in (*STANDARD, "abs", "sign")},
        **{name: np.vectorize(ON_FLOATS[name], otypes=[float]) for name in scalar_only},
        **{name: ON_FLOATS[name] for name in OPERATORS},
        "min": np.minimum,
        "max": np.maximum,
        "sigmoid": lambda a: np.exp(-np.logaddexp(0, -a)),
        "softplus": lambda a: np.logaddexp(0, a),
    }
