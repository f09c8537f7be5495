"""gdcli train"""

from functools import partial
from typing import Any

import click
from click import option

from gdcli.cli import options
from gdcli.cli.parsing import Command
from gdcli.cli.presenting import present
from gdcli.cli.reading import reading
from gdcli.cli.values import COUNT, NUMBER, VALUES, Value
lazy from gdcli.api.train import train

_WIDTHS = Value("n,n,...", lambda text: [COUNT.read(width) for width in text.split(",")])


@click.command("train", cls=Command)
@click.argument("data", type=options.INPUT)
@option("--y", metavar="COLUMN", help="What to predict.  [default: the last column]")
@option("--x", multiple=True, metavar="COLUMN", help="An input. Repeat it.  [default: all others]")
@option("--ignore", multiple=True, metavar="COLUMN", help="Leave a column out. Repeat it for more.")
@option(
    "--task",
    metavar="NAME",
    help="classification or regression.  [default: classification for text or two values]",
)
@option("--hidden", type=_WIDTHS, help="The units in each hidden layer.  [default: 64,64]")
@option(
    "--activation",
    metavar="NAME",
    help="relu, tanh or sigmoid.  [default: relu, or tanh if a layer has under 16 units]",
)
@option("--weight-decay", type=NUMBER, help="Adds this times each weight to its derivative.")
@option("--validation", type=NUMBER, metavar="SHARE", help="Of the rows to hold back; 0 for none.")
@option("--epochs", type=COUNT, help="Passes over the rows.  [default: until it stops improving]")
@option("--patience", type=COUNT, help="Stop after so many epochs with no improvement.")
@option("--batch-size", type=COUNT, help="Rows in each step.  [default: 32 to 256]")
@option(
    "--method",
    multiple=True,
    metavar="NAME",
    help="adam, sgd, momentum, nesterov, adagrad or rmsprop; or, on all the rows at once, gd, "
    "steepest, cg or lbfgs. Repeat it to compare methods.  [default: adam]",
)
@option(
    "--lr",
    "--alpha",
    "lr",
    type=VALUES,
    multiple=True,
    help="The rate: a number, or sgd=0.1,adam=0.01. Repeat it to compare rates.",
)
@options.rules
@option("--backprop", is_flag=True, help="Show one step of backpropagation in numbers.")
@reading
@option("--keep-totals", is_flag=True, help="Use a row even if it looks like a total.")
@options.record
@options.showing
def command(data: str, **given: Any) -> int:
    """Train a neural network on the file DATA (- for stdin).

    \b
    Examples:
      gdcli train xor.csv --y out --hidden 4 --plot
      gdcli train flowers.csv --y species --json > net.json
      gdcli predict net.json new.csv
    """
    return present(partial(train, data), given, [data])
