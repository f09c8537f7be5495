"""gdcli fit"""

from functools import partial
from typing import Any

import click
from click import option

from gdcli.cli import options
from gdcli.cli.parsing import Command
from gdcli.cli.presenting import View, present
from gdcli.cli.reading import reading
from gdcli.cli.values import COUNT, NUMBER, TYPED_NUMBER, count_or
lazy from gdcli.api.fit import fit
lazy from gdcli.output import reports
lazy from gdcli.output.pictures import prepare


@click.command("fit", cls=Command)
@click.argument("data", required=False, type=options.INPUT)
@option(
    "--model",
    metavar="FORMULA",
    help="As in 'y = a*exp(-k*t)'. Names that are columns are data; write {Time (s)} for an "
    "awkward one.  [default: linear]",
)
@option(
    "--y",
    multiple=True,
    metavar="COLUMN",
    help="What to predict when there is no --model.  [default: the last numeric column]",
)
@options.subject_to
@options.let
@options.fix(help="Hold a parameter at a value.")
@option("--sigma", metavar="COLUMN", help="Each row's absolute error.")
@option(
    "--sigma-x",
    multiple=True,
    metavar="FORMULA",
    help="The input's error, beside --sigma. With several inputs, name it: 't = dt'.",
)
@option(
    "--loss",
    metavar="NAME",
    help="squared, huber (resists outliers), binomial, poisson, quasibinomial or quasipoisson.  "
    "[default: squared, or binomial for 0s and 1s under a sigmoid]",
)
@option("--trials", metavar="FORMULA", help="How many trials each row's proportion is of.")
@option("--likelihood", metavar="FORMULA", help="A row's log-likelihood, in place of --model.")
@option(
    "--interval",
    metavar="KIND",
    help="profile, or symmetric: so many standard errors to each side.  [default: profile]",
)
@option("--level", type=NUMBER, help="Of the intervals and bands.  [default: 0.95]")
@reading
@option("--keep-totals", is_flag=True, help="Fit a row even if it looks like a total.")
@option(
    "--input",
    "inputs",
    type=NUMBER,
    multiple=True,
    help="A typed example's input. Repeat it for more.",
)
@option(
    "--target",
    "targets",
    type=TYPED_NUMBER,
    multiple=True,
    help="A typed example's target. Repeat it for more.",
)
@option(
    "--round",
    "decimals",
    type=count_or("none"),
    help="Decimals of a typed example's prediction.  [default: 2 or more]",
)
@options.descent
@option("--batch-size", type=COUNT, help="Rows in each stochastic step; 1 is classic SGD.")
@option("--epochs", type=COUNT, help="Stochastic passes over the rows.")
@options.record
@options.showing
def command(data: str | None, **given: Any) -> int:
    """Fit a model to the file DATA (- for stdin), or weights to one typed example.

    \b
    Examples:
      gdcli fit decay.csv --model "signal = a*exp(-t/tau)+c"
      gdcli fit houses.csv --y price --method sgd
      gdcli fit --input 0.2 --target 8 --alpha 18
    """
    if data is None:
        view: View[Any] = View(lambda r: reports.example_fit(r), lambda r: prepare.example_fit(r))
    else:
        view = View(lambda r: reports.data_fit(r), lambda r: prepare.data_fit(r))
    return present(partial(fit, data), view, given, [data])
