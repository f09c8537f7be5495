"""A saved fit applied to new rows: forwards, or backwards from readings to an unknown."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from gdcli.data.account import Account, lines_set_aside
from gdcli.data.table import Table
from gdcli.problem.errors import InputError
from gdcli.problem.finding import Finding, finding
from gdcli.problem.space import Array, Indexes
from gdcli.results.new_rows import NewRows
from gdcli.results.record import Record, attached, optional
from gdcli.results.saved_fit import Saved, SavedFit
from gdcli.results.study_wording import in_words
from gdcli.verdict.status import Status
from gdcli.verdict.study import Predicted
lazy from gdcli.inference.calibration import band_ends, solved

type Remarks = dict[int, list[Finding]]  # by row
type Span = tuple[float, float]

_ANY_POSITIVE = 0.0, 1e6  # in place of the standards' range, which a fit of format 1 lacks


@dataclass(kw_only=True)
class Prediction(Record):
    columns: dict[str, Array]  # a value with its lower and upper limits; NaN where there is none
    rows_missing: int
    rows_left_out: int | None = optional()  # by --where
    source: Account | None  # what became of the lines of a text file
    notes: list[str] | None = optional()  # for each row, if there is anything to say of any
    table: Table = attached()


def predicted(saved: Saved, table: Table, new_values: bool) -> Prediction:
    outputs = saved.example()
    names = dict.fromkeys(name for fit in outputs for name in fit.inputs)
    new = NewRows(table, saved, outputs[0], list(names))
    kinds = ["prediction", "lower", "upper", *(["new_lower", "new_upper"] if new_values else [])]
    found = np.full((len(outputs), len(kinds), new.count), np.nan)
    remarks: Remarks = {}
    for fits, rows in new.groups():
        if not fits:
            remarks |= _failed(rows)
        for fit, lines in zip(fits if len(rows) else (), found, strict=False):
            lines[:, rows] = _forwards(fit, new, rows, new_values)
    prefixes = [f"{fit.target}." if len(outputs) > 1 else "" for fit in outputs]
    columns = {
        prefix + kind: line
        for prefix, lines in zip(prefixes, found, strict=True)
        for kind, line in zip(kinds, lines, strict=True)
    }
    targets = [fit.target for fit in outputs]
    return _prediction(finding(Predicted.PREDICTED, targets=targets), columns, remarks, table)


def read_off(saved: Saved, table: Table, unknown: str, bounds: Span | None) -> Prediction:
    """The input `unknown` at which the curve gives each row's reading."""
    (first,) = saved.example()
    names = [*first.left_side.others, *(name for name in first.inputs if name != unknown)]
    new = NewRows(table, saved, first, list(dict.fromkeys(names)))
    found = np.full((3, new.count), np.nan)
    remarks: Remarks = {}
    for fits, rows in new.groups():
        if not fits:
            remarks |= _failed(rows)
        elif len(rows):
            found[:, rows], own = _backwards(fits[0], new, rows, unknown, bounds)
            remarks |= {int(rows[place]): findings for place, findings in own.items()}
    if first.curve.link:
        table.notes.append(in_words([finding(Predicted.BAND_OF_CURVE)]))
    if origin := first.origins.get(unknown):
        table.notes.append(f"{unknown} is in days since {origin.isoformat(' ')}.")
    columns = dict(zip((first.columns[unknown], "lower", "upper"), found, strict=True))
    return _prediction(finding(Predicted.SOLVED, unknown=unknown), columns, remarks, table)


def _failed(rows: Indexes) -> Remarks:
    return {row: [finding(Predicted.FAILED_GROUP)] for row in rows.tolist()}


def _forwards(fit: SavedFit, new: NewRows, rows: Indexes, new_values: bool) -> Array:
    curve = new.curve(fit, rows)
    band = curve.band(curve.inputs)
    if not new_values:
        return band
    if fit.curve.link:
        raise InputError("--new-values is for measurements. A new count has no symmetric band.")
    known = dict(zip(fit.inputs, curve.inputs, strict=False))
    if fit.left_side.length == 1:  # so weights such as 1/y^2 are taken at the prediction
        known[fit.left_side.others[0]] = band[0]
    return np.vstack([band, curve.widened(band, new.scatter(fit, rows, known))])


def _backwards(
    fit: SavedFit, new: NewRows, rows: Indexes, unknown: str, bounds: Span | None
) -> tuple[Array, Remarks]:
    curve, axis = new.curve(fit, rows, unknown), fit.inputs.index(unknown)
    measured = {name: new.values(fit, name, rows) for name in fit.left_side.others}
    (readings,) = fit.left_side.value.on_arrays(*measured.values())

    def inputs(x: Array, chosen: Indexes) -> list[Array]:
        return [x if i == axis else column[chosen] for i, column in enumerate(curve.inputs)]

    span = bounds or fit.ranges.get(unknown, _ANY_POSITIVE)
    values, remarks = solved(lambda *at: curve.heights(inputs(*at)), readings, span, bool(bounds))
    known = measured | dict(zip(fit.inputs, curve.inputs, strict=False)) | {unknown: values}
    scatter = None if fit.curve.link else new.scatter(fit, rows, known)

    def covers(x: Array, chosen: Indexes) -> Array:
        band = curve.band(inputs(x, chosen))
        lower, upper = band[1:] if scatter is None else curve.widened(band, scatter[chosen])
        above, below = readings[chosen] - lower, upper - readings[chosen]
        return np.asarray(np.minimum(above, below))

    ends = band_ends(covers, values, max(map(abs, fit.ranges.get(unknown, [1.0]))))
    for side, place in np.argwhere(np.isinf(ends)).tolist():
        open_side = finding(Predicted.OPEN_BAND, side=("lower", "upper")[side])
        remarks.setdefault(place, []).append(open_side)
    return np.vstack([values, np.where(np.isinf(ends), np.nan, ends)]), remarks


def _prediction(
    done: Finding, columns: dict[str, Array], remarks: Remarks, table: Table
) -> Prediction:
    is_missing = np.isnan(next(iter(columns.values())))
    rows, missing = len(is_missing), int(is_missing.sum())
    findings = [finding(done.kind, **done.facts, done=rows - missing, rows=rows)]
    if missing > is_missing[list(remarks)].sum():
        findings.append(finding(Predicted.SOME_EMPTY))
    findings += _summed_up(remarks, table)
    result = prediction_of(table, columns, missing, in_words(findings))
    result.notes = [in_words(remarks.get(row, ())) for row in range(rows)] if remarks else None
    return result


def prediction_of(table: Table, columns: dict[str, Array], missing: int, said: str) -> Prediction:
    """Its message goes on to say what became of the table's other lines."""
    if table.rows_left_out:
        table.notes.append(f"Rows left out by --where: {table.rows_left_out:,}.")
    if table.source and table.source["set_aside"]:
        table.notes.append(f"Set aside: {lines_set_aside(table.source)}.")
    return Prediction(
        status=Status.COMPLETED.value,
        message=" ".join([said, *table.notes]),
        columns=columns,
        rows_missing=missing,
        source=table.source,
        rows_left_out=table.rows_left_out,
        table=table,
    )


def _summed_up(remarks: Remarks, table: Table) -> Sequence[Finding]:
    """The first of each kind, and how many more there are."""
    by_kind: dict[object, list[tuple[int, Finding]]] = defaultdict(list)
    for row, findings in sorted(remarks.items()):
        for each in findings:
            by_kind[each.kind].append((row, each))
    return [
        finding(
            Predicted.REMARK_ON_MANY if rest else Predicted.REMARK,
            place=table.locate(row),
            more=len(rest),
            remark=in_words([first]),
        )
        for (row, first), *rest in by_kind.values()
    ]
