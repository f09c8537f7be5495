"""Which columns of a table a network learns from, and which of those are numbers."""

import re
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from gdcli.data.cells.column import Column
from gdcli.data.cells.kinds import FLAGS, Kind, kind
from gdcli.data.cells.levels import Levels
from gdcli.data.table import Table
from gdcli.network.finding import Prepared
from gdcli.network.labels import GAP, counts_of, read_labels, respelled
from gdcli.problem.errors import InputError
from gdcli.problem.finding import Finding, finding
from gdcli.problem.space import Array

MAX_LEVELS = 1_000
_FEWEST_FOR_ID = 10  # rows; in fewer, any column may be all different
_FEW_LEVELS = 20
_STRAY_WORDS = 0.1  # of a column: so few words among numbers are mistakes, and not labels
_ID_NAME = re.compile(
    r"(?i:(^|[\W_])(id|idx|uid|key|no|nr|index|serial)\W*$|^(id[\W_]|unnamed|row_?n|row$|column\d))"
    r"|[a-z](Id|ID|No)$"
)
_AXIS_NAME = re.compile(
    r"[tx]\d*$|time|year|month|week|day|date|hour|minute|second|age|step|cycle", re.IGNORECASE
)


class Columns(NamedTuple):
    numbers: dict[str, Column]
    labels: dict[str, Levels]
    findings: list[Finding]


def read_columns(table: Table, names: Sequence[str]) -> Columns:
    numeric = [name for name in names if name in table.numeric]
    try:
        numbers, findings = _numbers(table, numeric), []
    except InputError:
        coded = [name for name, cells in read_labels(table, numeric).items() if _are_codes(cells)]
        numbers = _numbers(table, [name for name in numeric if name not in coded])
        findings = [finding(Prepared.READ_AS_LABELS, names=coded)]
    labels = read_labels(table, [name for name in names if name not in numbers])
    for name, column in list(labels.items()):
        if name not in numeric and _may_be_numbers(column):
            with suppress(InputError):  # as times of day are, but not grades such as 1a and 2b
                numbers |= _numbers(table, [name])
                del labels[name]
    merged = {name: respelled(column) for name, column in labels.items()}
    if changed := [name for name in labels if len(merged[name].names) < len(labels[name].names)]:
        findings.append(finding(Prepared.SPELLINGS_MERGED, names=changed))
    return Columns(numbers, merged, findings)


def unfit_inputs(columns: Columns, are_chosen: bool) -> dict[str, Prepared]:
    """Each column that has nothing to teach, and why. One that the user chose is no id."""
    reasons = {}
    for name, labels in columns.labels.items():
        filled = [n for level, n in counts_of(labels) if level != GAP]
        if len(labels.names) == 1:
            reasons[name] = Prepared.CONSTANT
        elif not are_chosen and sum(filled) >= _FEWEST_FOR_ID and 2 * len(filled) > sum(filled):
            reasons[name] = Prepared.ID_LIKE
        elif len(labels.names) > MAX_LEVELS:
            reasons[name] = Prepared.TOO_MANY_LEVELS
    for name, column in columns.numbers.items():
        values = column.values[~np.isnan(column.values)]
        if not len(values) or (len(values) == len(column.values) and np.ptp(values) == 0):
            reasons[name] = Prepared.CONSTANT
    may_be_id = not are_chosen and len(columns.numbers) + len(columns.labels) - len(reasons) > 1
    for name, column in columns.numbers.items():
        if may_be_id and name not in reasons and _is_id(name, column):
            reasons[name] = Prepared.ID_LIKE
    return reasons


def _numbers(table: Table, names: Sequence[str]) -> dict[str, Column]:
    ids = [name for name in names if _ID_NAME.search(name)]  # 20240131 is no date there
    return dict(zip(names, table.read(names, ids), strict=True)) if names else {}


def _are_codes(labels: Levels) -> bool:
    """As doors of 2, 4 and 5more are, where one mistyped number is not."""
    counts = counts_of(labels)
    words = [count for level, count in counts if _is_word(level)]
    are_repeated = len(labels.names) <= _FEW_LEVELS and min(words, default=0) > 1
    return are_repeated or sum(words) > max(_STRAY_WORDS * len(labels.codes), 1)


def _is_word(level: str) -> bool:
    with suppress(ValueError):
        float(level.replace(",", "."))
        return False
    return level != GAP


def _may_be_numbers(labels: Levels) -> bool:
    levels = [level for level in labels.names[:_FEW_LEVELS] if level != GAP]
    return all(kind(level) is Kind.VALUE and level.lower() not in FLAGS for level in levels)


def _is_id(name: str, column: Column) -> bool:
    values = column.values
    if column.origin or not np.array_equal(values, values.round()):
        return False
    if _ID_NAME.search(name):
        return 2 * len(np.unique(values)) > len(values)
    return len(values) >= _FEWEST_FOR_ID and _is_counter(values) and not _AXIS_NAME.match(name)


def _is_counter(values: Array) -> bool:
    return bool(np.ptp(values) == len(values) - 1 and (np.diff(np.sort(values)) == 1).all())
