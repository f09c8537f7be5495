"""Options that mean the same in every command that has them."""

from collections.abc import Callable
from functools import partial
from typing import Any

import click
from click import option

from gdcli.cli.values import (
    BOUNDS,
    COUNT,
    INTERVAL,
    LIMITS,
    NAMED,
    NUMBER,
    VALUES,
    count_or,
    merged,
)
from gdcli.solve.methods.schedules import SCHEDULES
from gdcli.solve.methods.table import METHODS

Decorator = Callable[[Any], Any]
INPUT = click.Path(allow_dash=True, readable=False)
FILE = click.Path(allow_dash=True, dir_okay=False, readable=False)


def group(*options: Decorator) -> Decorator:
    def decorate(command: Any) -> Any:
        for add in reversed(options):
            command = add(command)
        return command

    return decorate


def _methods(ctx: click.Context, param: click.Parameter, typed: str) -> list[str]:
    return [name for name in METHODS if name.startswith(typed)]


x0 = partial(
    option,
    "--x0",
    type=VALUES,
    multiple=True,
    callback=merged,
    help="The start: one number for all, or x=1,y=2.",
)
bounds = partial(option, "--bounds", type=BOUNDS, multiple=True, callback=merged)
let = option(
    "--let", multiple=True, metavar="DEFINITION", help="Name a part, as in 'r = sqrt(x^2+y^2)'."
)
fix = partial(option, "--fix", type=NAMED, multiple=True, callback=merged)
definitions = group(let, fix(help="Give a name a value, as in n=100."))
subject_to = option(
    "--subject-to",
    multiple=True,
    metavar="CONSTRAINT",
    help="As in 'x+y <= 4', or 'x[i] <= x[i+1] for i=1..n-1'. Repeat it for more.",
)
maximize = option("--maximize", is_flag=True, help="Look for a maximum instead.")
as_json = option("--json", "as_json", is_flag=True, help="Print one JSON object and nothing else.")

record = group(
    option("--seed", type=COUNT, default=0, help="Seeds all randomness.  [default: 0]"),
    option(
        "--rows", type=count_or("all"), help="Show the last N rows.  [default: first 5, last 20]"
    ),
    option("--trace", type=FILE, help="Stream every row to a CSV file."),
)

showing = group(
    option("--plot", is_flag=True, help="Draw the run in the terminal."),
    option(
        "--save-plot",
        type=FILE,
        multiple=True,
        help="Write a picture: .png, .svg, .pdf or animated .gif.",
    ),
    option("--xlim", type=INTERVAL, help="The picture's x axis, as in -2:5; a side may be empty."),
    option("--ylim", type=INTERVAL, help="Its y axis."),
    as_json,
)

rules = group(
    option("--schedule", metavar="NAME", help=f"Decay the rate: {', '.join(SCHEDULES)}."),
    option("--decay", type=NUMBER, help="How fast the schedule decays.  [default: 0.01]"),
    option("--momentum", type=NUMBER, help="For momentum and nesterov.  [default: 0.9]"),
    option("--beta1", type=NUMBER, help="Adam's memory of the gradient.  [default: 0.9]"),
    option(
        "--beta2",
        type=NUMBER,
        help="Memory of the squared gradient.  [default: 0.999 for adam, 0.99 for rmsprop]",
    ),
    option("--eps", type=NUMBER, help="Added to the divisor.  [default: 1e-8, 1e-10 for adagrad]"),
)

descent = group(
    option(
        "--lr",
        "--alpha",
        "lr",
        type=VALUES,
        multiple=True,
        help="The rate: a number, x=0.1,y=0.01 for each variable, or gd=0.1,adam=1 for each "
        "method. Repeat it to compare rates.",
    ),
    option(
        "--method",
        multiple=True,
        metavar="NAME",
        shell_complete=_methods,
        help=f"{', '.join(METHODS)}. Repeat it to compare methods.  "
        "[default: gd with a rate, else auto]",
    ),
    x0(),
    bounds(type=LIMITS, help="Limits: 0:5 for all, or x=0:1,y=0: (an empty side is open)."),
    option("--precision", type=NUMBER, help="Stop at a step this short.  [default: 0]"),
    option("--max-iter", type=COUNT, help="The most cycles to run.  [default: 100000]"),
    option("--sweep", is_flag=True, help="Try many rates and show how each one fares."),
    rules,
    option(
        "--noise",
        type=NUMBER,
        help="Add noise of this standard deviation, for rm, kw, sf and spsa.",
    ),
    option("--budget", type=COUNT, help="Evaluations for rm, kw, sf and spsa.  [default: 2000]"),
)
