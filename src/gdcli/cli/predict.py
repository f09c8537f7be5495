"""gdcli predict"""

import sys
from contextlib import nullcontext
from typing import Any

import click

from gdcli.cli import options
from gdcli.data.writing import refuse_overlap, replacing
from gdcli.output.plain import print_json, printable
lazy from gdcli.api.predict import predict
lazy from gdcli.output.prediction_csv import write_csv


@click.command("predict")
@click.argument("fit", type=options.INPUT)
@click.argument("data", type=options.INPUT)
@click.option("--output", type=options.FILE, help="Write the CSV here instead of to stdout.")
@options.reading
@options.as_json
def command(fit: str, data: str, output: str | None, as_json: bool, **given: Any) -> int:
    """Apply FIT, the output of `fit --json`, to the file DATA (- for stdin).

    Writes DATA as CSV with three more columns: the prediction and its 95% confidence band.

    \b
    Example:
      gdcli predict fit.json new.csv --output predicted.csv
    """
    output = None if output == "-" else output
    refuse_overlap(fit, data, output)
    with replacing(output) if output else nullcontext(sys.stdout) as file:
        result = predict(fit, data, **given)
        if output or not as_json:
            write_csv(result, file)
    if as_json:
        print_json(result.to_dict())
    elif result.rows_missing or result.table.notes:
        print(printable(result.message), file=sys.stderr)
    return 0
