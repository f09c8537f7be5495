"""The kinds of value that options take."""

import re
import sys
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import click

from gdcli.problem.errors import InputError, quoted
from gdcli.problem.parameters import EVERY
lazy from gdcli.formula.parser import constant
lazy from gdcli.formula.tokens import MAX_LENGTH

_SEPARATOR = re.compile(r",(?![^\[\]=]*\])")  # a comma, but not that of u[2,1]


class Value(click.ParamType[object]):
    def __init__(self, name: str, read: Callable[[str], Any]) -> None:
        self.name, self.read = name, read

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        try:
            return self.read(value) if isinstance(value, str) else value
        except InputError as error:
            self.fail(str(error), param, ctx)


def _refuse_comma(text: str) -> InputError:
    return InputError(
        f"{quoted(text)} has a comma that does not separate name=value pairs. "
        "Write a decimal comma as a point, and repeat the option to give several values."
    )


def _number(text: str, may_be_formula: bool = True) -> float:
    if "," in text:
        raise _refuse_comma(text)
    with suppress(ValueError):
        return float(text.replace("−", "-"))
    with suppress(InputError):
        if may_be_formula and (value := constant(text)) is not None:
            return value
    raise InputError(f"{quoted(text)} is not a number.")


def _count(text: str) -> int:
    if not (number := _number(text)).is_integer():
        raise InputError(f"{quoted(text)} is not a whole number.")
    return int(number)


def _pairs(text: str, read: Callable[[str], Any], example: str) -> dict[str, Any]:
    pairs: dict[str, Any] = {}
    for item in _SEPARATOR.split(text):
        name, equals, value = (part.strip() for part in item.rpartition("="))
        if not equals and pairs:
            raise _refuse_comma(text)
        if not name:
            raise InputError(f"{quoted(text)} must name its variables, as in {example}.")
        if name in pairs:
            raise InputError(f"{quoted(name)} is given twice.")
        pairs[name] = read(value)
    return pairs


def _interval(text: str) -> tuple[float | None, ...]:
    if text.count(":") != 1:
        raise InputError(f"{quoted(text)} is not an interval such as 0:1, or 0: for an open side.")
    return tuple(_number(side) if side.strip() else None for side in text.split(":"))


def _levels(text: str) -> dict[str, list[str]]:
    name, _, listed = text.partition("=")
    levels = [level.strip() for level in listed.split(",")]
    if not (name.strip() and all(levels)):
        raise InputError(f"{quoted(text)} is not a name and its levels, as in kernel=rbf,poly.")
    return {name.strip(): levels}


def _typed_number(text: str) -> str:
    """Checked, but kept as text, since its trailing zeros mean something."""
    _number(text, may_be_formula=False)
    return text.replace("−", "-")


def count_or(word: str) -> Value:
    return Value(f"n|{word}", lambda text: word if text.lower() == word else _count(text))


NUMBER = Value("number", _number)
TYPED_NUMBER = Value("number", _typed_number)
COUNT = Value("n", _count)
NAMED = Value("name=value", lambda text: _pairs(text, _number, "a=1,b=2"))
VALUES = Value("values", lambda text: NAMED.read(text) if "=" in text else _number(text))
INTERVAL = Value("low:high", _interval)
BOUNDS = Value("name=low:high", lambda text: _pairs(text, _interval, "x=0:1,y=0:"))
LIMITS = Value("[name=]low:high", lambda t: BOUNDS.read(t) if "=" in t else {EVERY: _interval(t)})
CHOICE = Value("name=a,b", _levels)
SETTING = Value("values", lambda text: _pairs(text, str, "a=1") if "=" in text else _number(text))


def merged(ctx: click.Context, param: click.Parameter, values: tuple[Any, ...]) -> Any:
    """Join the repeats of an option that has one value for each name."""
    if len(values) <= 1:
        return values[0] if values else None
    if all(isinstance(value, dict) for value in values):
        joined = {name: item for value in values for name, item in value.items()}
        if len(joined) == sum(map(len, values)):
            return joined
    raise click.BadParameter("it gives a variable more than one value.")


def formula_text(argument: str) -> str:
    if argument != "-":
        return argument.strip()
    try:
        return sys.stdin.buffer.read(4 * MAX_LENGTH + 4).decode("utf-8-sig", "replace").strip()
    except OSError as error:
        raise InputError(f"Cannot read the formula from stdin: {error.strerror}.") from None
