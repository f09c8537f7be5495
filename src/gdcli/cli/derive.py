"""gdcli derive"""

from typing import Any

import click

from gdcli.cli import options
from gdcli.cli.parsing import FormulaCommand
from gdcli.cli.presenting import present
from gdcli.cli.values import VALUES, formula_text
lazy from gdcli.api.derive import derive


@click.command("derive", cls=FormulaCommand)
@click.argument("formula")
@click.option(
    "--at",
    type=VALUES,
    multiple=True,
    help="A point: one number for all, or x=1,y=2. Repeat it for more.",
)
@options.definitions
@options.showing
def command(formula: str, **given: Any) -> int:
    """Show the gradient of FORMULA, and its slopes at given points.

    \b
    Example:
      gdcli derive "(0.2*w-8)^2" --at 10 --at 30 --plot
    """
    text, reads = formula_text(formula), ["-"] if formula == "-" else []
    return present(lambda progress, **rest: derive(text, **rest), given, reads)
