"""A saved network's predictions for a table."""

from gdcli.data.table import Table
from gdcli.network.prediction import Network, apply
from gdcli.results.network_wording import in_words
from gdcli.results.prediction import Prediction, prediction_of


def predicted_by_network(network: Network, table: Table) -> Prediction:
    columns, missing, findings = apply(network, table)
    return prediction_of(table, columns, missing, in_words(findings))
