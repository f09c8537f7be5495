"""gdcli derive"""

from typing import Any

import click

from gdcli.cli import options
from gdcli.cli.presenting import present
from gdcli.cli.values import VALUES, FormulaCommand, formula_text
lazy from gdcli.api.derive import derive


@click.command("derive", cls=FormulaCommand)
@click.argument("formula", callback=formula_text)
@click.option(
    "--at",
    type=VALUES,
    multiple=True,
    help="A point: one number for all, or x=1,y=2. Repeat it for more.",
)
@options.showing
def command(formula: str, **given: Any) -> int:
    """Show the gradient of FORMULA, and its slopes at given points.

    \b
    Example:
      gdcli derive "(0.2*w-8)^2" --at 10 --at 30 --plot
    """
    return present(lambda at, progress: derive(formula, at), "derivation", formula, given)
