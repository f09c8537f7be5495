"""From a table to examples for training and for validation."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from gdcli.data.account import Account
from gdcli.data.cells.column import Column
from gdcli.data.cells.levels import Levels
from gdcli.data.table import Table
from gdcli.data.totals import REMEDY, row_of_sums
from gdcli.models.columns import find_column
from gdcli.network.columns import MAX_LEVELS, Columns, read_columns, unfit_inputs
from gdcli.network.encoding import Category, Codes, Encoding, Examples, Label, Quantity
from gdcli.network.finding import Prepared
from gdcli.network.labels import GAP
from gdcli.network.settings import CLASSIFICATION, REGRESSION, Settings
from gdcli.problem.errors import InputError, listing, quoted
from gdcli.problem.finding import Finding, finding
from gdcli.problem.space import Array, Flags, Indexes

FEWEST_TO_VALIDATE = 40  # rows
# A fifth of the rows is held back, but no more than a tenth once that is enough to judge by.
_SMALL_SHARE, _LARGE_SHARE, _ENOUGH, _MOST_HELD = 0.2, 0.1, 100, 20_000
_RARE_GAPS = 0.05  # of a column: the rows with so few gaps are dropped, as there is little to learn
_FEW_CLASSES = 20


class Dataset(NamedTuple):
    encoding: Encoding
    training: Examples  # in a random order, so that its first rows are a sample
    validation: Examples  # may be empty
    dropped: int
    left_out: list[str]  # columns
    findings: list[Finding]
    notes: list[str]  # the reader's
    source: Account | None
    rows_left_out: int | None  # by --where


def load(table: Table, settings: Settings, seed: int) -> Dataset:
    name, names = _chosen_columns(table, settings)
    columns = read_columns(table, [*names, name])
    target = _target(table, columns, name, settings.task)
    left_out = _leave_out(columns, are_chosen=bool(settings.x))
    numbers, labels, findings = columns
    gappy = [name for name, column in numbers.items() if _has_many_gaps(column.values)]
    if gappy:
        findings.append(finding(Prepared.GAPS_ARE_INPUTS, names=gappy))
    usable = _usable_rows(target, [c for name, c in numbers.items() if name not in gappy])
    rows = np.flatnonzero(usable)
    _check_rows(table, name, target, numbers, rows)

    classes = target.codes if isinstance(target, Levels) else None
    rows, count = _split(rows, classes, settings.validation, np.random.default_rng([seed, 1]))
    quantities = [_quantity(n, column, rows[:count], n in gappy) for n, column in numbers.items()]
    categories = [_category(name, column, rows) for name, column in labels.items()]
    encoded: Quantity | Category
    if isinstance(target, Levels):
        encoded, targets = _category(name, target, rows)
        lone = [
            level for level, n in zip(encoded.levels, np.bincount(targets), strict=True) if n == 1
        ]
        if lone and len(rows) >= FEWEST_TO_VALIDATE:
            findings.append(finding(Prepared.LONE_CLASSES, names=[quoted(str(c)) for c in lone]))
        if table.source is None and name in table.numeric:
            encoded = Category(name, tuple(_as_typed(str(level)) for level in encoded.levels))
    else:
        encoded = _quantity(name, target, rows[:count], has_gaps=False)
        targets = encoded.standardised(target.values[rows]).astype(np.float32)
    encoding = Encoding(tuple(quantities), tuple(each for each, _ in categories), encoded)
    values = (numbers.pop(quantity.column).values[rows] for quantity in quantities)
    examples = Examples(encoding.inputs(values, [c for _, c in categories], len(rows)), targets)
    training, validation = examples[:count], examples[count:]
    dropped = len(usable) - len(rows)
    account = table.notes, table.source, table.rows_left_out
    return Dataset(encoding, training, validation, dropped, left_out, findings, *account)


def _chosen_columns(table: Table, settings: Settings) -> tuple[str, list[str]]:
    target = find_column(settings.y, table) if settings.y is not None else table.names[-1]
    chosen = [find_column(name, table) for name in settings.x]
    ignored = {target, *(find_column(name, table) for name in settings.ignore)}
    if target in chosen:
        raise InputError(f"{quoted(target)} is the target, so it cannot be an input as well.")
    return target, [name for name in dict.fromkeys(chosen or table.names) if name not in ignored]


def _target(table: Table, columns: Columns, name: str, task: str | None) -> Column | Levels:
    """Takes it out from among the columns."""
    if name in columns.labels:
        if task == REGRESSION:
            raise InputError(f"A regression needs numbers, and {quoted(name)} holds text.")
        return columns.labels.pop(name)
    column = columns.numbers.pop(name)
    values = np.unique(column.values[~np.isnan(column.values)])
    if task == CLASSIFICATION or (task is None and len(values) == 2):
        return _as_written(table, name, column.values)
    if column.origin:
        raise InputError(f"{quoted(name)} holds dates, which a network does not predict.")
    are_few = len(values) <= min(_FEW_CLASSES, len(column.values) // 4)
    if task is None and are_few and np.array_equal(values, values.round()):
        columns.findings.append(finding(Prepared.MAY_BE_CLASSES, name=name, count=len(values)))
    return column


def _as_written(table: Table, name: str, values: Array) -> Levels:
    """Numbers as labels, each as the table first writes it."""
    distinct, firsts, codes = np.unique(values, return_index=True, return_inverse=True)
    places = {row: place for place, row in enumerate(firsts.tolist())}
    levels, index = [GAP] * len(distinct), table.names.index(name)
    for row, cells in zip(range(max(places, default=-1) + 1), table.text_rows(), strict=False):
        if row in places and not np.isnan(values[row]):
            levels[places[row]] = cells[index].strip()
    return Levels(levels, codes)


def _as_typed(text: str) -> Label:
    """A class from a column in memory stays a number, so that predictions compare with it."""
    if text in ("True", "False"):
        return text == "True"
    try:
        return int(text) if text.lstrip("-").isdecimal() else float(text)
    except ValueError:
        return text


def _leave_out(columns: Columns, are_chosen: bool) -> list[str]:
    reasons = unfit_inputs(columns, are_chosen)
    for name in reasons:
        del (columns.numbers if name in columns.numbers else columns.labels)[name]
    for reason in dict.fromkeys(reasons.values()):
        names = [name for name in reasons if reasons[name] is reason]
        columns.findings.append(finding(reason, names=names, most=MAX_LEVELS))
    if not columns.numbers and not columns.labels:
        cause = f" These are constant, or all different: {listing(reasons)}." if reasons else ""
        raise InputError(f"A network needs a column to learn from, besides the target.{cause}")
    return list(reasons)


def _has_many_gaps(values: Array) -> bool:
    return int(np.isnan(values).sum()) > max(_RARE_GAPS * len(values), 1)


def _usable_rows(target: Column | Levels, inputs: Sequence[Column]) -> Flags:
    if isinstance(target, Levels):
        usable: Flags = np.array([level != GAP for level in target.names], bool)[target.codes]
    else:
        usable = ~np.isnan(target.values)
    for column in inputs:
        usable &= ~np.isnan(column.values)
    return usable


def _check_rows(
    table: Table, name: str, target: Column | Levels, numbers: dict[str, Column], rows: Indexes
) -> None:
    if len(rows) < 2:
        raise InputError(
            f"A network needs at least 2 rows with a value for {quoted(name)} and for each input, "
            f"and there are {len(rows)}."
        )
    values = target.codes[rows] if isinstance(target, Levels) else target.values[rows]
    if values.min() == values.max():
        raise InputError(f"{quoted(name)} is the same in every row, so there is nothing to learn.")
    if isinstance(target, Levels):
        count = np.count_nonzero(np.bincount(target.codes[rows]))
        if count > MAX_LEVELS or 2 * count > len(rows) >= FEWEST_TO_VALIDATE:
            raise InputError(
                f"{quoted(name)} has {count:,} classes in {len(rows):,} rows. The limit is "
                f"{MAX_LEVELS:,}, and half the rows. Name the target with --y."
            )
    elif numbers and not table.reading.keep_totals:
        row = row_of_sums([target.values, *(column.values for column in numbers.values())])
        if row is not None:
            problem = f"{target.values[row]:g} is the sum of the other rows, as in a totals row."
            raise table.refuse(row, name, f"{problem} {REMEDY}")


def _split(
    rows: Indexes, classes: Indexes | None, share: float | None, rng: np.random.Generator
) -> tuple[Indexes, int]:
    """The rows shuffled, and how many of them are for training: those come first."""
    rows = rng.permutation(rows)
    held = _held_back(len(rows), share)
    if classes is None or not held:
        return rows, len(rows) - held
    # Evenly spaced among the rows in order of class, and never the first of its class.
    order = np.argsort(classes[rows], kind="stable")
    is_first = np.diff(classes[rows[order]], prepend=-1) != 0
    is_held = np.zeros(len(rows), bool)
    is_held[order[((np.arange(held) + rng.random()) * (len(rows) / held)).astype(int)]] = True
    is_held[order[is_first]] = False
    return np.concatenate([rows[~is_held], rows[is_held]]), int((~is_held).sum())


def _held_back(rows: int, share: float | None) -> int:
    if share is not None:
        return min(max(round(share * rows), 1), rows - 1) if share else 0
    if rows < FEWEST_TO_VALIDATE:
        return 0
    return round(min(_SMALL_SHARE * rows, max(_LARGE_SHARE * rows, _ENOUGH), _MOST_HELD))


def _quantity(name: str, column: Column, rows: Indexes, has_gaps: bool) -> Quantity:
    values = column.values[rows]
    values = values[~np.isnan(values)] if has_gaps else values
    size = float(abs(values).max(initial=0)) or 1.0  # so that no square overflows or vanishes
    shares = values / size if len(values) else np.zeros(1)
    mean, scale = size * float(shares.mean()), size * float(shares.std())
    return Quantity(name, mean, scale or size, column.origin, column.unit, has_gaps)


def _category(name: str, labels: Levels, rows: Indexes) -> tuple[Category, Codes]:
    """With the levels that these rows have, in order."""
    codes = labels.codes[rows]
    used = sorted(np.unique(codes).tolist(), key=lambda code: _natural(labels.names[code]))
    places = np.zeros(len(labels.names), np.int32)
    places[used] = range(len(used))
    return Category(name, tuple(labels.names[code] for code in used)), places[codes]


def _natural(level: str) -> tuple[list[str], str]:
    """So that 2 comes before 10."""
    return [
        p.zfill(20) if p.isdecimal() else p for p in re.split(r"(\d+)", level.casefold())
    ], level
