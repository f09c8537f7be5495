"""gdcli fit"""

import os
from collections.abc import Callable
from functools import partial
from typing import Any

import click
from click import option

from gdcli.cli import options
from gdcli.cli.parsing import Command
from gdcli.cli.presenting import FIT_LOOKS, present
from gdcli.cli.reading import reading
from gdcli.cli.values import COUNT, NUMBER, TYPED_NUMBER, count_or
from gdcli.problem.errors import InputError
lazy from gdcli.api.fit import fit
lazy from gdcli.output.csv_files import write_table
lazy from gdcli.results.command import option_words


@click.command("fit", cls=Command)
@click.argument("data", required=False, type=options.INPUT)
@option(
    "--model",
    multiple=True,
    metavar="FORMULA",
    help="As in 'y = a*exp(-k*t)'. Names that are columns are data; write {Time (s)} for an "
    "awkward one. k[state] is one parameter for each level of a column. Repeat it to compare "
    "models.  [default: linear]",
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
@option("--by", multiple=True, metavar="COLUMN", help="Fit each group of rows on its own.")
@option(
    "--derived",
    multiple=True,
    metavar="NAME=FORMULA",
    help="Also report this, with its errors, as in 'thalf = log(2)/k'.",
)
@option("--sigma", metavar="FORMULA", help="Each row's absolute error: a column, or as in 0.05*y.")
@option("--weights", metavar="FORMULA", help="Each row's relative weight, as in 1/y^2.")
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
@option(
    "--likelihood",
    multiple=True,
    metavar="FORMULA",
    help="A row's log-likelihood, in place of --model. Repeat it to compare several.",
)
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
@option("--output", type=options.FILE, help="Write the fits as CSV, with a row for each group.")
@option("--title", metavar="TEXT", help="Of the picture; '' for none.  [default: the model]")
@option("--xlabel", metavar="TEXT", help="Of the picture's x axis.")
@option("--ylabel", metavar="TEXT", help="Of its y axis.")
@option("--xscale", metavar="KIND", help="linear or log.  [default: log if x spans decades]")
@option("--yscale", metavar="KIND", help="linear or log.")
@option(
    "--error-bars",
    metavar="KIND",
    help="Draw replicates as their mean with its sd or sem, or none.  [default: sd from 3 up]",
)
@option("--layout", metavar="KIND", help="overlay or panels.  [default: panels past 6 curves]")
@options.showing
def command(data: str | None, **given: Any) -> int:
    """Fit a model to the file DATA (- for stdin), or weights to one typed example.

    \b
    Examples:
      gdcli fit decay.csv --model "signal = a*exp(-t/tau)+c"
      gdcli fit enzyme.csv --model "rate = Vm*conc/(K+conc)" --by state
      gdcli fit houses.csv --y price --method sgd
      gdcli fit --input 0.2 --target 8 --alpha 18
    """
    if data is None and os.path.isfile(given["stack"] or ""):  # as in --stack plate.csv
        data, given["stack"] = given["stack"], True
    needing_data = {name: given[name] for name in ("output", *FIT_LOOKS)}
    if data is None and (words := option_words(needing_data)):
        raise InputError(f"{words[0]} needs a data file.")
    work: Callable[..., Any] = partial(fit, data)
    return present(work, given, [data], lambda result, file: write_table(result.table(), file))
