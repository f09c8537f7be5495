"""gdcli predict"""

import sys
from typing import Any

import click

from gdcli.cli import options
from gdcli.cli.parsing import Command
from gdcli.cli.reading import reading
from gdcli.cli.streams import check_outputs
from gdcli.data.files.writing import writing
from gdcli.output.plain import print_json, printable
lazy from gdcli.api.predict import predict
lazy from gdcli.output.csv_files import write_predictions


@click.command("predict", cls=Command)
@click.argument("fit", type=options.INPUT)
@click.argument("data", type=options.INPUT)
@click.option("--output", type=options.FILE, help="Write the CSV here instead of to stdout.")
@click.option("--solve", metavar="NAME", help="Find this input from each row's reading instead.")
@options.bounds(help="Where to look for the unknown of --solve, as in conc=0:10.")
@click.option("--new-values", is_flag=True, help="Add the band for single new values.")
@reading
@options.as_json
def command(fit: str, data: str, output: str | None, as_json: bool, **given: Any) -> int:
    """Apply FIT, the output of `fit --json` or `train --json`, to the file DATA (- for stdin).

    Writes DATA as CSV with three more columns: the prediction and its 95% confidence band. A
    network has no band, and gives the probability of each class.

    \b
    Examples:
      gdcli predict fit.json new.csv --output predicted.csv
      gdcli predict curve.json unknowns.csv --solve conc
    """
    check_outputs([fit, data], [output], as_json)
    if output is None or output == "-":
        result = predict(fit, data, **given)
        if not as_json:
            write_predictions(result, sys.stdout)
    else:
        with writing(output) as out:
            result = predict(fit, data, **given)
            out.attempt(write_predictions, result, out.file)
    if as_json:
        print_json(result.to_dict())
    elif result.rows_missing or result.notes or result.table.notes:
        print(printable(result.message), file=sys.stderr)
    return 0
