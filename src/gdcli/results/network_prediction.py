"""A saved network's predictions for a table."""

from collections.abc import Mapping
from typing import Any

from gdcli.data.account import lines_set_aside
from gdcli.data.reading import Reading
from gdcli.data.source import open_table
from gdcli.network.prediction import apply
from gdcli.problem.errors import InputError
from gdcli.results.network_wording import in_words
from gdcli.results.prediction import Prediction
from gdcli.results.saved_network import read_network
from gdcli.verdict.status import Status


def predicted_by_network(
    saved: Mapping[str, Any], name: str, data: Any, reading: Reading
) -> Prediction:
    if reading.stack is not None:
        raise InputError("--stack is for a fit, and this is a network.")
    network = read_network(saved, name)
    table = open_table(data, reading, network.columns, may_be_words=True)
    columns, missing, findings = apply(network, table)
    if table.source and table.source["set_aside"]:
        table.notes.append(f"Set aside: {lines_set_aside(table.source)}.")
    return Prediction(
        status=Status.COMPLETED.value,
        message=" ".join([*in_words(findings), *table.notes]),
        columns=columns,
        rows_missing=missing,
        source=table.source,
        table=table,
    )
