"""Every operation that a formula can hold, each defined once, as a SymPy expression.

The expressions stand in lambdas, so that reading the table does not import SymPy.
"""

from collections.abc import Callable
from typing import NamedTuple

lazy import sympy
lazy from sympy.codegen import cfunctions

type Expression = Callable[..., sympy.Expr]
type Expressions = Callable[..., list[sympy.Expr]]


class Operation(NamedTuple):
    value: Expression
    # Only where `diff` has no answer, or one that overflows or cancels to nothing.
    slopes: Expressions | None = None
    is_shorthand: bool = False  # it is replaced by its value as it is read

    @property
    def arity(self) -> int:
        return self.value.__code__.co_argcount


def _call(name: str, *arguments: sympy.Expr) -> sympy.Expr:
    """An operation by name, which SymPy cannot rearrange."""
    return sympy.Function(name)(*arguments)


def _shares(lead: sympy.Expr) -> list[sympy.Expr]:
    """The slopes of a choice between two: all to the first at a `lead` of 1, and none at -1."""
    return [(1 + lead) / 2, (1 - lead) / 2]


def _smooth_max(a: sympy.Expr, b: sympy.Expr, width: sympy.Expr) -> sympy.Expr:
    """(a + b + hypot(a - b, width))/2, in a form that does not cancel."""
    excess = width * _call("div", width, cfunctions.hypot(a - b, width) + abs(a - b)) / 2
    return _call("max", a, b) + excess


OPERATORS = {
    "add": Operation(lambda a, b: a + b),
    "sub": Operation(lambda a, b: a - b),
    "neg": Operation(lambda a: -a),
    "mul": Operation(lambda a, b: a * b),
    "div": Operation(
        lambda a, b: a / b, lambda a, b: [1 / b, _call("div", -_call("div", a, b), b)]
    ),
}

FUNCTIONS = {
    "pow": Operation(lambda a, b: a**b, lambda a, b: [b * a ** (b - 1), a**b * sympy.log(a)]),
    "square": Operation(lambda a: a**2, is_shorthand=True),
    "sqrt": Operation(lambda a: sympy.sqrt(a)),
    "cbrt": Operation(lambda a: cfunctions.Cbrt(a), lambda a: [1 / (3 * _call("cbrt", a) ** 2)]),
    "hypot": Operation(lambda a, b: cfunctions.hypot(a, b)),
    "exp": Operation(lambda a: sympy.exp(a)),
    "expm1": Operation(lambda a: cfunctions.expm1(a)),
    "log": Operation(lambda a: sympy.log(a)),
    "log1p": Operation(lambda a: cfunctions.log1p(a)),
    "log2": Operation(lambda a: cfunctions.log2(a)),
    "log10": Operation(lambda a: cfunctions.log10(a)),
    "sin": Operation(lambda a: sympy.sin(a)),
    "cos": Operation(lambda a: sympy.cos(a)),
    "tan": Operation(lambda a: sympy.tan(a)),
    "sec": Operation(lambda a: 1 / sympy.cos(a), is_shorthand=True),
    "csc": Operation(lambda a: 1 / sympy.sin(a), is_shorthand=True),
    "cot": Operation(lambda a: sympy.cos(a) / sympy.sin(a), is_shorthand=True),
    "asin": Operation(lambda a: sympy.asin(a)),
    "acos": Operation(lambda a: sympy.acos(a)),
    "atan": Operation(lambda a: sympy.atan(a)),
    "atan2": Operation(lambda a, b: sympy.atan2(a, b)),
    "sinh": Operation(lambda a: sympy.sinh(a)),
    "cosh": Operation(lambda a: sympy.cosh(a)),
    "tanh": Operation(
        lambda a: sympy.tanh(a), lambda a: [4 * _call("sigmoid", 2 * a) * _call("sigmoid", -2 * a)]
    ),
    "sech": Operation(lambda a: 1 / sympy.cosh(a), is_shorthand=True),
    "csch": Operation(lambda a: 1 / sympy.sinh(a), is_shorthand=True),
    "coth": Operation(lambda a: 1 / sympy.tanh(a), is_shorthand=True),
    "asinh": Operation(lambda a: sympy.asinh(a)),
    "acosh": Operation(lambda a: sympy.acosh(a)),
    "atanh": Operation(lambda a: sympy.atanh(a)),
    "abs": Operation(lambda a: abs(a), lambda a: [_call("sign", a)]),
    "max": Operation(lambda a, b: _call("max", a, b), lambda a, b: _shares(_call("sign", a - b))),
    "min": Operation(lambda a, b: _call("min", a, b), lambda a, b: _shares(-_call("sign", a - b))),
    "relu": Operation(lambda a: _call("max", a, 0), is_shorthand=True),
    "erf": Operation(lambda a: sympy.erf(a)),
    "erfc": Operation(lambda a: sympy.erfc(a)),
    "sigmoid": Operation(
        lambda a: _call("exp", _call("min", a, 0)) / (1 + _call("exp", -abs(a))),
        lambda a: [_call("sigmoid", a) * _call("sigmoid", -a)],
    ),
    "softplus": Operation(
        lambda a: _call("max", a, 0) + cfunctions.log1p(sympy.exp(-abs(a))),
        lambda a: [_call("sigmoid", a)],
    ),
}

# People also give these names to variables, so they are functions only where they are not those.
UNRESERVED = {
    "gamma": Operation(lambda a: sympy.gamma(a)),
    "lgamma": Operation(lambda a: _call("lgamma", a), lambda a: [sympy.loggamma(a).diff(a)]),
    "besselj": Operation(
        lambda a, b: sympy.besselj(a, b), lambda a, b: [0, sympy.besselj(a, b).diff(b)]
    ),
    "normcdf": Operation(
        lambda a: _call("erfc", -a / sympy.sqrt(2)) / 2,
        lambda a: [sympy.exp(-(a**2) / 2) / sympy.sqrt(2 * sympy.pi)],
    ),
}

# A condition is 1 where it holds, 0 where it does not, and NaN where a side has no value.
COMPARISONS = {
    "less": Operation(lambda a, b: _call("less", a, b), lambda a, b: [0, 0]),
    "less_equal": Operation(lambda a, b: _call("less_equal", a, b), lambda a, b: [0, 0]),
    "equal": Operation(lambda a, b: _call("equal", a, b), lambda a, b: [0, 0]),
}

# These arise from reading, deriving and smoothing. Users cannot type them.
_INTERNAL = {
    # The chain rule applies each of these slopes only where its branch is taken.
    "where": Operation(lambda a, b, c: _call("where", a, b, c), lambda a, b, c: [0, 1, 1]),
    "is_finite": Operation(lambda a: _call("is_finite", a), lambda a: [0]),
    "polygamma": Operation(
        lambda a, b: sympy.polygamma(a, b), lambda a, b: [0, sympy.polygamma(a, b).diff(b)]
    ),
    "xlogx": Operation(lambda a: a * sympy.log(a)),
    "sign": Operation(lambda a: _call("sign", a), lambda a: [0]),
    "smooth_max": Operation(
        _smooth_max, lambda a, b, c: [*_shares(_call("div", a - b, cfunctions.hypot(a - b, c))), 0]
    ),
}

OPERATIONS = OPERATORS | FUNCTIONS | UNRESERVED | COMPARISONS | _INTERNAL
KINKS = ("abs", "min", "max", *COMPARISONS)
ALIASES = {
    "ln": "log",
    "fabs": "abs",
    "power": "pow",
    "minimum": "min",
    "maximum": "max",
    **{f"arc{name[1:]}": name for name in FUNCTIONS if name.startswith(("asin", "acos", "atan"))},
}
RESERVED = frozenset((*FUNCTIONS, *ALIASES))  # a variable of such a name needs braces
