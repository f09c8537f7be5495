"""gdcli tune"""

from functools import partial
from typing import Any

import click
from click import option

from gdcli.cli import options
from gdcli.cli.parsing import Command
from gdcli.cli.presenting import present
from gdcli.cli.values import CHOICE, COUNT, NUMBER, SETTING, merged
lazy from gdcli.api.tune import tune
lazy from gdcli.tuning.running.program import files_named


@click.command("tune", cls=Command, context_settings={"allow_interspersed_args": False})
@click.argument("program", nargs=-1, metavar="-- PROGRAM [ARGUMENTS]...")
@options.bounds(help="Each parameter and its limits, as in kp=0:10,ki=0:1.")
@option(
    "--choice",
    type=CHOICE,
    multiple=True,
    callback=merged,
    help="A parameter and its categories, as in kernel=rbf,poly.",
)
@option("--metric", metavar="NAME", help="Read the number that is printed under this name.")
@option("--budget", type=COUNT, default=200, help="The most runs to make.  [default: 200]")
@options.x0(type=SETTING)
@option("--method", metavar="NAME", help="model, spsa, kw or sf.  [default: model]")
@options.maximize
@option("--target", type=NUMBER, help="Find where the mean output is this, for one parameter.")
@option("--integer", multiple=True, metavar="NAME", help="This parameter is a whole number.")
@option("--log", multiple=True, metavar="NAME", help="Search this parameter on a log scale.")
@option("--jobs", type=COUNT, help="Runs to keep going.  [default: 1, or a cluster's threads]")
@option("--scheduler", metavar="ADDRESS", help="Make the runs on this Dask cluster.")
@option("--timeout", type=NUMBER, help="Seconds after which a run counts as failed.")
@option("--journal", type=options.FILE, help="Record each run here, and resume from it.")
@option("--accept-changes", is_flag=True, help="Resume although the program or its files changed.")
@options.record
@options.showing
def command(program: tuple[str, ...], **given: Any) -> int:
    """Find the parameters at which PROGRAM prints the lowest number, in spite of noise.

    Each {name} in the arguments is replaced by a value. The number is read from the last line,
    or as --metric says.

    \b
    Example:
      gdcli tune --bounds kp=0:10,ki=0:1 -- ./simulate --kp {kp} --ki {ki}
    """
    levels = given["choice"] or {}
    if isinstance(x0 := given["x0"], dict):
        given["x0"] = {n: text if n in levels else NUMBER.read(text) for n, text in x0.items()}
    return present(partial(tune, program), given, files_named(program, levels))
