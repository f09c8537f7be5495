"""gdcli minimize"""

from functools import partial
from typing import Any

import click

from gdcli.cli import options
from gdcli.cli.parsing import FormulaCommand
from gdcli.cli.presenting import present
from gdcli.cli.values import NUMBER, formula_text
lazy from gdcli.api.minimize import minimize


@click.command("minimize", cls=FormulaCommand)
@click.argument("formula")
@options.subject_to
@options.definitions
@options.descent
@options.maximize
@click.option(
    "--global", "global_search", is_flag=True, help="Find and prove the best minimum in --bounds."
)
@click.option(
    "--proof-effort",
    type=NUMBER,
    metavar="X",
    help="With --global, spend up to X times the usual second or two on the proof.",
)
@options.record
@options.showing
def command(formula: str, **given: Any) -> int:
    """Find a minimum of FORMULA (- reads it from stdin).

    \b
    Examples:
      gdcli minimize "x**3-2*x**2+6" --lr 0.1 --x0 2
      gdcli minimize "(1-x)^2+100(y-x^2)^2" --x0 x=-1.2,y=1
      gdcli minimize "x^2+10sin(x)" --bounds x=-9:9 --global
      gdcli minimize "x^2+9y^2" --x0 1 --method gd --method adam --plot
      gdcli minimize "sum((x[i]-i)^2, i=1..n)" --fix n=10 --bounds 0:5
      gdcli minimize "x*y" --maximize --subject-to "x+2y <= 8" --bounds 0:
    """
    text, reads = formula_text(formula), ["-"] if formula == "-" else []
    return present(partial(minimize, text), given, reads)
