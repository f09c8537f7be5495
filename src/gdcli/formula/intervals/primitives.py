"""The primitives on intervals: `function.bind(INTERVALS, number)`."""

from gdcli.formula.intervals import choices, elementary
from gdcli.formula.intervals.interval import Interval
from gdcli.formula.primitives import Primitives
lazy from gdcli.formula.intervals.special import besselj, gamma, lgamma, polygamma

INTERVALS: Primitives[Interval] = {
    **{name: function.over for name, function in elementary.MONOTONE.items()},
    "cosh": elementary.cosh,
    "xlogx": elementary.xlogx,
    "sin": elementary.sin,
    "cos": elementary.cos,
    "tan": elementary.tan,
    "atan2": elementary.atan2,
    "hypot": elementary.hypot,
    "pow": elementary.power,
    "abs": abs,
    "min": choices.minimum,
    "max": choices.maximum,
    "sign": choices.sign,
    "less": choices.less,
    "less_equal": choices.less_equal,
    "equal": choices.equal,
    "where": choices.where,
    "is_finite": choices.is_finite,
    # In lambdas, so that only a formula that calls one imports them.
    "gamma": lambda x: gamma(x),
    "lgamma": lambda x: lgamma(x),
    "polygamma": lambda order, x: polygamma(order, x),
    "besselj": lambda order, x: besselj(order, x),
}
