"""A trained network, applied to the rows of another table."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gdcli.data.cells.levels import NO_LEVEL, Levels
from gdcli.data.cells.matching import column_as_fitted
from gdcli.data.table import Table
from gdcli.models.columns import find_column
from gdcli.network.encoding import Category, Codes, Encoding, Quantity
from gdcli.network.finding import Predicted
from gdcli.network.labels import GAP, read_labels, spelling
from gdcli.network.losses import softmax
from gdcli.network.objective import outputs_of
from gdcli.network.perceptron import Floats, Perceptron
from gdcli.problem.errors import listing, quoted
from gdcli.problem.finding import Finding, finding
from gdcli.problem.space import Array, Flags


class Network(NamedTuple):
    encoding: Encoding
    model: Perceptron
    x: Floats

    @property
    def columns(self) -> list[str]:
        return [each.column for each in self.encoding.columns]


class Predictions(NamedTuple):
    columns: dict[str, NDArray[Any]]  # NaN, or None among labels, where a row has no prediction
    missing: int
    findings: list[Finding]


@np.errstate(all="ignore")
def apply(network: Network, table: Table) -> Predictions:
    quantities, categories, target = encoding = network.encoding
    headings = {name: find_column(name, table) for name in network.columns}
    table.notes += [f"Column {h} stands for {name}." for name, h in headings.items() if h != name]
    values = list(_values(table, quantities, headings))
    labels = read_labels(table, [headings[each.column] for each in categories])
    codes = [_codes(table, *pair) for pair in zip(categories, labels.items(), strict=True)]
    rows = len(values[0] if values else codes[0])

    inputs = encoding.inputs(iter(values), [np.maximum(each, 0) for each in codes], rows)
    outputs = outputs_of(network.model, network.x, inputs)
    is_missing = np.any([np.isnan(inputs.numbers).any(1), *(c == NO_LEVEL for c in codes)], axis=0)
    findings = [finding(Predicted.EMPTY_CELLS, rows=int(is_missing.sum()))] * bool(is_missing.any())
    if (overflows := ~is_missing & ~np.isfinite(outputs).all(axis=1)).any():
        findings.append(finding(Predicted.OVERFLOWS, rows=int(overflows.sum())))
    is_missing = is_missing | overflows
    outputs[is_missing] = np.nan
    missing = int(is_missing.sum())
    count = finding(Predicted.COUNT, target=target.column, predicted=rows - missing, rows=rows)
    return Predictions(_decoded(target, outputs, is_missing), missing, [count, *findings])


def _values(
    table: Table, quantities: tuple[Quantity, ...], headings: dict[str, str]
) -> Iterator[Array]:
    names = [headings[each.column] for each in quantities]
    undated = [headings[each.column] for each in quantities if not each.origin]
    columns = table.read(names, undated) if names else []
    for quantity, heading, column in zip(quantities, names, columns, strict=True):
        yield column_as_fitted(heading, column, quantity.origin, quantity.unit)


def _codes(table: Table, category: Category, column: tuple[str, Levels]) -> Codes:
    """The rows' levels, numbered as in training. A gap is one only if it was one there."""
    heading, own = column
    names, codes = [*map(str, category.levels)], []
    known = Levels([*map(spelling, names)], np.empty(0, int))
    for code, name in enumerate(own.names):
        if (place := known.find(spelling(name))) is None and name != GAP:
            levels = listing(filter(None, names))
            problem = f"{quoted(name)} was never seen in training. The network knows {levels}."
            raise table.refuse(int(np.argmax(own.codes == code)), heading, problem)
        codes.append(NO_LEVEL if place is None else place)
    return np.array(codes, np.int32)[own.codes]


def _decoded(
    target: Quantity | Category, outputs: Floats, is_missing: Flags
) -> dict[str, NDArray[Any]]:
    if isinstance(target, Quantity):
        return {"prediction": target.restored(outputs[:, 0])}
    labels = np.array([*target.levels, None], object)
    shares = softmax(outputs.astype(float)).T
    chances = {f"probability_{level}": p for level, p in zip(target.levels, shares, strict=True)}
    return {"prediction": labels[np.where(is_missing, -1, outputs.argmax(axis=1))], **chances}
