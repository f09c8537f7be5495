"""However a table is dressed, in text or on a sheet, it is read whole or refused."""

import csv
import io
from contextlib import suppress
from pathlib import Path

import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import gdcli
from gdcli.data.reading import Reading
from gdcli.data.source import open_table

DATA = Path(__file__).parent / "data"
FEWER = settings(max_examples=settings().max_examples // 4)  # for those that are slow
PROSE = [["Run 12, plate 3"], ["Operator", "Ann"], ["Gain:", 10], ["Date", "2025-03-04"], []]
PROSE += [
    ["Slit", 1.5, "nm"],
    ["# 3 scans"],
    ["-----"],
    ["Range:", 1, 5],
    ["Exported by Reader 2.1"],
    [],
]
EXTRAS = {
    "id": lambda row: f"S{row}",
    "well": lambda row: "AB"[row % 2],
    "note": lambda row: "bad seal" if row == 1 else None,
    "temp": lambda row: 20 + row % 3,
    "2024": lambda row: row * 7,
    "when": lambda row: f"2025-01-{row + 1:02}",
}
values = st.integers(-40, 4000).map(lambda n: n / 4) | st.integers(0, 9)


@st.composite
def tables(draw):
    """Its lines of cells, and the columns t and v that it holds."""
    times = sorted(draw(st.lists(values, min_size=3, max_size=12)))
    readings = [draw(values) for _ in times]
    for gap in draw(st.lists(st.integers(0, len(times) - 1), max_size=len(times) // 4)):
        readings[gap] = None
    extras = draw(st.lists(st.sampled_from(sorted(EXTRAS)), unique=True, max_size=3))
    columns = {"t": times, "v": readings}
    columns |= {name: [*map(EXTRAS[name], range(len(times)))] for name in extras}
    names = draw(st.permutations(list(columns)))
    body = [list(row) for row in zip(*(columns[name] for name in names), strict=True)]
    for line in draw(st.lists(st.sampled_from([[], ["# paused"], names]), max_size=2)):
        body.insert(draw(st.integers(1, len(body))), line)
    units = [[{"t": "s", "v": "mV"}.get(name) for name in names]] * draw(st.booleans())
    above, below = (draw(st.lists(st.sampled_from(PROSE), max_size=3)) for _ in "12")
    margin = [None] * draw(st.integers(0, 1))
    table = [line if len(line) < 2 else margin + line for line in [names, *units, *body]]
    return [*above, *table, [], *below], times, readings


def as_text(lines, separator, mark, gap, is_padded):
    def cell(value):
        return str(value).replace(".", mark) if isinstance(value, float) else value

    text, width = io.StringIO(), max(map(len, lines)) * is_padded
    csv.writer(text, delimiter=separator).writerows(
        [gap if value is None else cell(value) for value in line] + [""] * (width - len(line))
        for line in lines
    )
    return text.getvalue()


def check(path, times, readings):
    try:
        table = open_table(path, Reading(), ["t", "v"])
        assert {"t", "v"} <= {*table.names}
        found = zip(*(column.values.tolist() for column in table.read(["t", "v"])), strict=True)
    except gdcli.InputError as error:
        assert "line" in str(error).lower()
    else:
        whole = [(t, v) for t, v in zip(times, readings, strict=True) if v is not None]
        assert [(t, v) for t, v in found if t == t and v == v] == whole


@given(
    tables(),
    st.sampled_from([",.", ";,", ";.", "\t.", "\t,", "|.", ",,"]),
    st.sampled_from(["", "", "NA"]),
    st.booleans(),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
)
def test_in_text(table, signs, gap, is_padded, encoding):
    lines, times, readings = table
    Path("data").write_bytes(as_text(lines, *signs, gap, is_padded).encode(encoding))
    check("data", times, readings)


@given(tables(), st.sampled_from(["{}", "  {}  ", "| {} |"]), st.sampled_from([" ", "   "]))
def test_in_columns(table, form, spaces):
    lines, times, readings = table

    def shown(line):
        if len(line) < 2 or line in PROSE:
            return " ".join(map(str, line))
        cells = ("NA" if cell is None else str(cell).replace(" ", "_") for cell in line)
        return form.format((" | " if "|" in form else spaces).join(cells))

    Path("data").write_text("\n".join(map(shown, lines)))
    check("data", times, readings)


@FEWER
@given(tables())
def test_on_a_sheet(table):
    lines, times, readings = table
    book = openpyxl.Workbook()
    for line in lines:
        book.active.append(line)
    book.save("data")
    check("data", times, readings)


@pytest.mark.parametrize("name", ["line.xls", "line.ods", "merged.ods"])
@FEWER
@given(st.randoms(use_true_random=False), st.binary(min_size=1, max_size=4))
def test_a_damaged_workbook_is_read_or_refused(name, rng, patch):
    content = (DATA / name).read_bytes()
    place = rng.randrange(len(content))
    Path("data").write_bytes(content[:place] + patch + content[place + len(patch) :])
    with suppress(gdcli.InputError):
        assert open_table("data", Reading(), ["x", "y"]).names
