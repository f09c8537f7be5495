"""The options that `minimize` and `fit` share, checked once for the API and the command line."""

import math
from collections.abc import Mapping
from typing import Any

from gdcli.api.checks import check, check_bounds, check_count, choose, several
from gdcli.problem.errors import InputError, listing
from gdcli.problem.parameters import EVERY
from gdcli.results.command import flag
from gdcli.solve.methods.schedules import SCHEDULES
from gdcli.solve.methods.table import METHOD_OPTIONS, METHODS
from gdcli.solve.options import Options

_COUNTS = ("max_iter", "budget", "batch_size", "epochs", "seed")


def checked_options(**given: Any) -> Options:
    given = {name: _builtin(value) for name, value in given.items() if value is not None}
    for name, value in given.items():
        if name in ("method", "lr"):
            given[name] = tuple(several(value))
        elif name in _COUNTS and isinstance(value, float) and value.is_integer():
            given[name] = int(value)
        elif name == "bounds" and isinstance(value, list) and value:
            given[name] = {EVERY: value}
    options = Options(**given)
    _check_values(options)
    for each in (options, *options.split()):
        _check_combination(each)
    return options


def _builtin(value: object) -> object:
    """NumPy's numbers and arrays as Python's."""
    if isinstance(value, Mapping):
        return {key: _builtin(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [*map(_builtin, value)]
    return value.tolist() if hasattr(value, "tolist") else value


def _check_values(options: Options) -> None:
    for name in options.methods:
        choose("--method", name, METHODS)
    if options.schedule is not None:
        choose("--schedule", options.schedule, SCHEDULES)
    for rate in options.lr:
        check("--lr", rate, above=0)
    for name in _COUNTS:
        check_count(flag(name), getattr(options, name), least=0 if name == "seed" else 1)
    if options.rows != "all":
        check_count("--rows", options.rows, least=0)
    for name in ("precision", "noise"):
        check(flag(name), getattr(options, name), least=0)
    for name in ("momentum", "beta1", "beta2"):
        check(flag(name), getattr(options, name), least=0, below=1)
    most_decay = 1 if options.schedule == "exponential" else math.inf
    check("--decay", options.decay, least=0, below=most_decay)
    check("--eps", options.eps, above=0)
    check("--x0", options.x0)
    check_bounds(options.bounds)


def _check_combination(options: Options) -> None:
    given, methods = options.given().keys(), options.methods
    used = set().union(*(METHODS[name].options() for name in methods))
    if unused := given & METHOD_OPTIONS - used:
        users = listing((n for n, m in METHODS.items() if min(unused) in m.options()), 20)
        raise InputError(
            f"{flag(min(unused))} has no effect on --method {listing(methods)}. "
            f"It applies to: {users}."
        )
    for rate in filter(options.is_by_method, options.lr):
        if idle := [name for name in rate if "lr" not in METHODS[name].options()]:
            raise InputError(f"--lr has no effect on --method {listing(idle)}.")
    if "decay" in given and options.schedule in (None, "cosine"):
        raise InputError("--decay needs --schedule inverse, sqrt or exponential.")
    if options.schedule and methods == ("gd",) and not (options.lr or options.sweep):
        raise InputError("--schedule needs a rate to decay: give --lr.")
    if options.sweep and (options.lr or len(methods) > 1):
        raise InputError("--sweep chooses the rates of one method: drop --lr or a --method.")
    is_stochastic = "sgd" in methods or options.has_batches
    if is_stochastic and (unused := given & {"precision", "sweep", "max_iter"}):
        raise InputError(f"{flag(min(unused))} has no effect on minibatches: use --epochs.")
