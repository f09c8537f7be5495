"""Workbooks, and replicates that stand side by side."""

from datetime import date
from pathlib import Path

import openpyxl
import pytest
from pytest import approx

import gdcli

LINE = [["x", "y"], [1, 2.5], [2, 4.5], [3, 6.5], [4, 8.5]]
TRIPLES = "1,1.1,1.0,0.9\n2,2.3,2,1.7\n3,3.3,3.1,2.6\n"  # each row's mean is its dose


def workbook(merged=None, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    for cells in merged or ():
        sheet.merge_cells(cells)
    book.save("book.xlsx")
    return "book.xlsx"


@pytest.mark.parametrize("name", ["line.xls", "line.ods"])
def test_other_formats(name):
    fit = gdcli.fit(Path(__file__).parent / "data" / name, "y = a*x+b")
    assert (fit.solution, fit.source["lines"]) == (approx({"a": 2, "b": 0.5}), [4, 7])


def test_the_table_is_found_among_notes():
    rows = [[], [None, "Operator", "A"], [], *([None, *row] for row in LINE), [], [None, "Checked"]]
    fit = gdcli.fit(workbook(Notes=[["Read me"]], Data=rows), "y = a*x+b")
    assert (fit.solution, fit.source["lines"]) == (approx({"a": 2, "b": 0.5}), [5, 8])


def test_several_sheets(refusal):
    path = workbook(Run1=LINE, Run2=[["x", "y"], [1, 3], [2, 6], [3, 9]])
    assert "Several sheets have a table: Run1, Run2" in refusal(f"fit {path}")
    assert "The sheets are Run1, Run2" in refusal(f"fit {path} --sheet Run3")
    for sheet in ("Run2", "run 2", 2):
        assert gdcli.fit(path, "y = a*x", sheet=sheet).solution == approx({"a": 3})


def test_merged_labels_and_dates():
    rows = [["g", "day", "y"]]
    rows += [[g, date(2025, 1, day), y] for g, day, y in [("a", 1, 1), (None, 3, 5), (None, 4, 7)]]
    rows += [[g, date(2025, 1, day), y] for g, day, y in [("b", 1, 1), (None, 3, 7), (None, 4, 10)]]
    result = gdcli.fit(workbook(["A2:A4", "A5:A7"], Data=rows), "y = c+k*day", by="g")
    assert result.solution == approx({"a.c": 1, "a.k": 2, "b.c": 1, "b.k": 3})


def test_merged_labels_in_open_document():
    result = gdcli.fit(Path(__file__).parent / "data" / "merged.ods", "y = k*x", by="g")
    assert (result.solution, result.rows_used) == (approx({"a.k": 2, "b.k": 3}), 6)


def test_an_error_in_a_cell_is_named(refusal):
    assert "line 6, column 'y'" in refusal(f"fit {workbook(Data=[*LINE, [5, '#DIV/0!'], [6, 1]])}")


def test_a_damaged_workbook(refusal):
    path = Path(workbook(Data=LINE))
    path.write_bytes(path.read_bytes()[:900])
    assert "cannot be read as a workbook" in refusal(f"fit {path}")


@pytest.mark.parametrize(
    "header",
    ["x,y1,y2,y3\n", "x,y,,\n", "x,y\n", "x,y,y,y\n", "x,A,B,C\n", "x,Rep 1,Rep 2,Rep 3\n", ""],
)
def test_stack(cli, header):
    Path("d.csv").write_text(header + TRIPLES)
    fit = cli("fit d.csv --model 'y = a*x' --stack --json").json
    assert (fit["solution"]["a"], fit["rss"], fit["rows_used"]) == approx((1, 0.46, 9))


@pytest.mark.parametrize(
    "header", ["x,y,,", "x,y", "x,y,y,y", "x,y1,y2,y3", "x,y,y.1,y.2", "x,y,B,C"]
)
def test_replicates_are_never_silently_ignored(cli, header):
    Path("d.csv").write_text(f"{header}\n{TRIPLES}")
    output = cli("fit d.csv --model 'y = a*x'")
    assert "--stack" in output.out + output.err


def test_series_under_merged_names():
    rows = [
        ["dose", "wt", None, "mutant", None],
        *([x, x - 0.1, x + 0.1, 3 * x, 3 * x] for x in (1, 2, 4)),
    ]
    result = gdcli.fit(
        workbook(["B1:C1", "D1:E1"], Data=rows), "y = k*dose", stack=True, by="series"
    )
    assert result.solution == approx({"wt.k": 1, "mutant.k": 3})
