"""Files as people really save them."""

import gzip
from contextlib import suppress
from datetime import date, timedelta
from pathlib import Path

import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pyarrow import parquet

import gdcli
from gdcli.data.formats.lines import decode
from gdcli.data.reading import Reading
from gdcli.data.source import open_table

CLEAN = "x,y\n1,2.5\n2,4.5\n3,6.5\n4,8.5\n"
ROWS = CLEAN.removeprefix("x,y\n")


def fit(content, model="y = a*x+b", **options):
    Path("data").write_bytes(content if isinstance(content, bytes) else content.encode())
    return gdcli.fit("data", model, **options)


SAME = {
    "bom": "\ufeff" + CLEAN,
    "utf-16": CLEAN.encode("utf-16"),
    "windows-1252": f"Température – 20 °C\n{CLEAN}".encode("cp1252"),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "gzip": gzip.compress(CLEAN.encode()),
    "tabs": CLEAN.replace(",", "\t"),
    "spaces": CLEAN.replace(",", "   "),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "quoted decimal commas": 'x,y\n1,"2,5"\n2,"4,5"\n3,"6,5"\n4,"8,5"\n',
    "stated separator": "sep=;\n" + CLEAN.replace(",", ";"),
    "title": "Run 7, 2024\n\n" + CLEAN,
    "padded title": "Calibration,\n,\n" + CLEAN,
    "settings above": "Operator,Lab 3\nGain,10\n\n" + CLEAN,
    "long preamble": "note\n" * 300 + CLEAN,
    "units": "x,y\ns,mV\n" + ROWS,
    "bracketed units": "x,y\n[s],(m/s)\n" + ROWS,
    "comments": "# made by hand\n" + CLEAN.replace("3,", "# checked, fine\n3,") + "# end\n",
    "blank rows": CLEAN.replace("\n", "\n\n,\n"),
    "no header": ROWS,
    "commented header": "# volts amps\n" + ROWS.replace(",", " "),
    "letter case": "X, Y \n" + ROWS,
    "trailing separators": CLEAN.replace("\n", ",\n"),
    "index column": ",x,y\n0,1,2.5\n1,2,4.5\n2,3,6.5\n3,4,8.5\n",
    "labels": 'id,x,y\n#1,1,2.5\n"a,b",2,4.5\n"c\nd",3,6.5\n,4,8.5\n',
    "units in the cells": CLEAN.replace(".5", ".5 kg"),
    "currency": CLEAN.replace(",", ",$").replace("$y", "y"),
    "commented-out row": "id,x,y\na,1,2.5\nb,2,4.5\n# c,9,0\nd,3,6.5\ne,4,8.5\n",
    "numbered labels": "id,x,y\n#1,1,2.5\n#2,2,4.5\n#3,3,6.5\n#4,4,8.5\n",
    "row names as R writes them": '"x" "y"\n"1" 1 2.5\n"2" 2 4.5\n"3" 3 6.5\n"4" 4 8.5\n',
    "numbers above the header": "1000,0.5\n\n" + CLEAN,
    "colours and grades": "c,x,y\n#ff0000,1,2.5\nAverage,2,4.5\n% fat,3,6.5\nGood,4,8.5\n",
    "end mark": CLEAN + "\x1a",
    "a state among the labels": "s,x,y\nND,1,2.5\nSD,2,4.5\nTX,3,6.5\nUT,4,8.5\n",
    "fenced": f"```csv\n{CLEAN}```\n",
    "no last line end": CLEAN.strip(),
}


@pytest.mark.parametrize("name", SAME)
def test_same_as_the_clean_file(name):
    result = fit(SAME[name])
    assert result.solution == pytest.approx({"a": 2, "b": 0.5})
    assert (result.rows_used, result.rows_dropped) == (4, 0)


def test_parquet():
    table = pa.table({"x": [1, 2, 3, 4], "y": [2.5, None, 6.5, 8.5], "note": list("abcd")})
    parquet.write_table(table, "data")
    result = gdcli.fit("data", "y = a*x+b")
    assert (result.solution, result.rows_dropped) == (pytest.approx({"a": 2, "b": 0.5}), 1)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("name", ["µ", "T °C", "Größe", "é", "Länge_ß", "m²", "coût €"])
def test_encodings_keep_names(encoding, name):
    for text in (f"{name},y\n{ROWS}", f"{name},y\n{ROWS}\n", f"{name},y\n{ROWS * 500}"):
        assert decode(text.encode(encoding))[0] == text


@given(st.text("−µ°é–€ 1.,\nxy\t", max_size=40))
def test_any_utf_8_is_read_as_such(text):
    assert decode(f"x,y\n{text}".encode())[0] == f"x,y\n{text}"


def test_accents_match_however_they_are_composed():
    assert fit("x,e\u0301,y\n1,0,1\n0,1,2\n1,1,3\n", "y = a*x+b*é").solution == pytest.approx(
        {"a": 1, "b": 2}
    )


@pytest.mark.parametrize("missing", ["", "NA", "n/a", "NaN", "#N/A"])
def test_missing_cells_are_counted(missing):
    result = fit(f"x,y\n0,{missing}\n{ROWS}{missing},3\n")
    assert (result.rows_used, result.rows_dropped) == (4, 2)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (CLEAN.replace("4.5", "five"), "line 3, column 'y'"),
        (CLEAN.replace("2.5", "#DIV/0!"), "line 2, column 'y'"),
        (CLEAN.replace("4.5", "inf"), "line 3, column 'y'"),
        (CLEAN.replace("4.5", "4_5"), "line 3, column 'y'"),
        (CLEAN.replace("4.5", "4,5"), "line 3"),
        (CLEAN.replace(".5", ".5 kg").replace("6.5 kg", "6.5 g"), "column 'y'"),
        (CLEAN + "Total,22\n", "line 6, column 'x'"),
        ("n,x,y\na,1,2\nb,2,4\nc,3,7\nTotal,6,13\n", "line 5, column 'n'"),
        (CLEAN + "10,22.01\n", "totals"),
        ("run,x,y\n1,1,2\n2,2,4\n3,3,7\nMedian,2,4\n", "line 5, column 'run'"),
        ("n,x,y\na,1,2\nb,2,4\nc,3,7\nAll,2,4\n", "line 5, column 'n'"),
        ("x,y\n<0.1,<LOD\n" + ROWS, "line 2"),
        ("x,y,state\n1,20,ok\n2,40,ok\n3,6", "ends in the middle of line 4"),
        ("x,y\n24-03-01,1\n24-03-02,2\n24-03-13,3\n", "year first"),
        ("x,y\n1/15/10,1\n1/15/45,2\n1/16/80,3\n", "century"),
        ('x,y\n1,"1,234"\n2,"2,345"\n3,"3,456"\n', "--decimal"),
        ("x,y\n03/04/2025,1\n04/04/2025,2\n05/04/2025,3\n", "--dates"),
        ("x,y\n1,2,5\n2,4,5\n3,6,5\n", "3 cells instead of 2"),
        ("x;y\n1;950\n2;1.900\n3;2.850\n", "--decimal"),
        ("n,x,y\na,1,2\nNorth Total,1,2\nc,3,7\n", "line 3, column 'n'"),
        ("0,1\n1.0,2.5\n2.0,4.5\n3.0,6.5\n", "column numbers or data"),
        ("0,1,2\n1,3,5\n2,4,9\n3,8,11\n", "column numbers or data"),
        ("x,y,y\n1,2,3\n2,3,4\n", "More than one"),
        ("x,y\n", "no rows"),
        ("", "no rows"),
        (b"PK\x03\x04", "workbook"),
        (gzip.compress(CLEAN.encode())[:-9], "damaged"),
    ],
)
def test_refusal(content, cause):
    with pytest.raises(gdcli.InputError, match=cause):
        fit(content)


@pytest.mark.parametrize("content", ["0,1\n1,3.0\n2,5.0\n", "x,y\n0,1\n1.0,3.0\n2.0,5.0\n"])
def test_a_first_point_at_0_and_1_is_data(content):
    assert fit(content).rows_used == 3


@pytest.mark.parametrize(
    ("content", "model"),
    [
        ("0,1,2\n1.0,3.5,5.1\n2.0,4.2,9.3\n3.0,8.1,11.2\n5.0,2.2,7.4\n", None),
        ("0,1\n" + ROWS, "{1} = a*{0}+b"),
        (",0,1\n0,1,2.5\n1,2,4.5\n2,3,6.5\n3,4,8.5\n", None),
        ("# u v w\n0 1 2\n1 3 5\n2 4 9\n3 8 11\n", None),
    ],
)
def test_column_numbers_are_told_from_data(content, model):
    result = fit(content, model)
    assert (result.rows_used, result.rows_dropped) == (4, 0)


def test_options_settle_what_is_ambiguous():
    numbers = 'x,y\n1,"1,000"\n2,"2,000"\n'
    assert fit(numbers, decimal="point").solution["a"] == pytest.approx(1000)
    assert fit(numbers, decimal="comma").solution["a"] == pytest.approx(1)
    dates = "x,y\n03/04/2025,0\n04/04/2025,31\n"
    assert fit(dates, dates="dmy").solution["a"] == pytest.approx(31)
    assert fit(dates, dates="mdy").solution["a"] == pytest.approx(1)


@pytest.mark.parametrize(
    "spelling",
    ["2025-03-{}", "{}/03/2025", "03/{}/2025", "{}.3.2025", "{} Mar 2025", "2025-03-{}T00:00:00Z"],
)
def test_dates_count_as_days_since_the_earliest(spelling):
    result = fit("x,y\n" + "".join(f"{spelling.format(day)},{day}\n" for day in (20, 11, 15)))
    assert result.solution == pytest.approx({"a": 1, "b": 11})
    assert result.notes[0].startswith("x is in days since 2025-03-11")


@pytest.mark.parametrize(
    ("tail", "used", "dropped"),
    [("0.5;1\n", 1, 0), ("0,5;1\n", 1, 0), ("1;NA\n\n", 0, 1), ("# end\n", 0, 0), ("7\n", 0, 1)],
)
def test_large_file_with_a_late_surprise(tail, used, dropped):
    result = fit("Title\n\nx;y\n" + "".join(f"{i};{2 * i}\n" for i in range(120_000)) + tail)
    assert (result.rows_used, result.rows_dropped) == (120_000 + used, dropped)
    assert result.rss < 1e-9


def test_large_file_with_a_late_bad_cell():
    with pytest.raises(gdcli.InputError, match="line 120002, column 'y'"):
        fit("x,y\n" + "".join(f"{i},{2 * i}\n" for i in range(120_000)) + "1,oops\n")


@pytest.mark.parametrize(
    ("header", "row"),
    [
        ("x,y", "{i},{y}"),
        ("x y", "  {i}   {y}"),
        ("x,name,y", "{i},Köln,{y}"),
        ("x;y", "{i},0;{y}"),
        ("when,x,y", "2025-01-02 10:00:00,{i},{y}"),
        ("when,x,y", "02.01.2025,{i},{y}"),
        ("x,y", "{day},{y}"),
    ],
)
def test_large_file_in_any_layout(header, row):
    rows = (
        row.format(i=i, y=2 * i + 1, day=date(1700, 1, 1) + timedelta(i)) for i in range(99_000)
    )
    result = fit("\n".join([header, *rows]))
    assert (result.solution, result.rows_used) == (pytest.approx({"a": 2, "b": 1}), 99_000)


def test_keep_totals():
    assert fit("n,x,y\nAl,1,2\nBo,2,4\nMax,3,7\n", keep_totals=True).rows_used == 3


def test_years_as_headings():
    assert fit(",2020,2021\na,1,2\nb,2,4\nc,3,7\n", None).model.startswith("{2021} =")


def test_column_that_ends_early_is_still_numeric():
    rows = (f"{i},{i % 7},{2 * i if i < 20 else ''}\n" for i in range(99))
    assert fit("x,z,y\n" + "".join(rows), None).model.startswith("y =")


CELLS = ["1", "2.5", "-3e2", "1,5", "", "NA", "x", "y", '"', "#", "2025-01-02", "1/2/25", " ", "é"]


@given(st.lists(st.sampled_from([*CELLS, *",,;\t\n\n\n"]), max_size=30), st.booleans())
def test_any_file_gives_a_result_or_a_clear_error(pieces, has_header):
    with suppress(gdcli.InputError):
        assert fit("x,y\n1,2\n" * has_header + "".join(pieces)).rows_used >= 2


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["0:00:30", "1:30:00", "26:00:00.5"], [30, 5400, 93600.5]),
        (["0:30", "59:30", "1:00:30"], [30, 3570, 3630]),
        (["11:59:00 AM", "12:01:00 PM", "1:00:00 PM"], [43140, 43260, 46800]),
        (["Nov-23", "Dec-23", "Mar-24"], [0, 30, 121]),
        (["12/31/98", "12/31/99", "01/31/00"], [0, 365, 396]),
        (["20240131", "20240201", "20240301"], [0, 1, 30]),
        (["202311", "202312", "202401"], [0, 30, 61]),
        (["202401310600", "202401311200", "202402010600"], [0, 0.25, 1]),
        (["20240131", "20240132", "20240140"], [20240131, 20240132, 20240140]),
        (["TRUE", "false", "True"], [1, 0, 1]),
        (["–3", "−1e–1", "‑2"], [-3, -0.1, -2]),
        (["0s", "600s", "1200s"], [0, 600, 1200]),
        (["1.5*", "2", "4#"], [1.5, 2, 4]),
    ],
)
def test_spellings_of_values(cells, values):
    rows = "".join(f"{cell},{value}\n" for cell, value in zip(cells, values, strict=True))
    assert fit(f"x,y\n{rows}", "y = a*x").rss == pytest.approx(0, abs=1e-12)
    assert fit(f"x,y\n{rows}", "x = a*y").solution["a"] == pytest.approx(1)


@pytest.mark.parametrize(
    ("cells", "cause"),
    [
        (["24.01.02", "24.01.03", "24.01.04"], "--dates ymd"),
        (["15.01.24", "16.01.24", "17.01.24"], "--dates dmy"),
        (["Jan-24", "Jan-25", "Jan-26"], "day or a year"),
        (["23:58:00", "23:59:00", "00:00:00"], "next day"),
        (["TRUE", "FALSE", "maybe"], "line 4"),
        (["1", "1.#INF", "3"], "line 3"),
    ],
)
def test_values_that_are_not_guessed_at(cells, cause):
    with pytest.raises(gdcli.InputError, match=cause):
        fit("x,y\n" + "".join(f"{cell},{row}\n" for row, cell in enumerate(cells)))


def test_digits_that_spell_dates_are_numbers_if_asked():
    text = "x,y\n20240131,0\n20240201,70\n"
    assert fit(text, dates="none").solution["a"] == pytest.approx(1)


def test_missing_takes_words_and_numbers(cli):
    Path("data").write_text(f"{CLEAN}5,-1.0\n6,n.d.\nlost,lost\n7,14.5\n")
    result = cli("fit data --missing -1 --missing n.d. --missing lost --json").json
    assert (result["rows_used"], result["rows_dropped"]) == (5, 3)


def test_another_encoding():
    content = f"время,y\n{ROWS}".encode("cp1251")
    with pytest.raises(gdcli.InputError, match="--encoding"):
        fit(content, "y = a*время+b")
    assert fit(content, "y = a*время+b", encoding="cp1251").solution["a"] == pytest.approx(2)


@pytest.mark.parametrize(
    "option", ["--skip -1", "--sep ab", "--columns t,t", "--columns a,b,c", "--encoding rot13"]
)
def test_bad_reading_option(refusal, option):
    Path("data").write_text(CLEAN)
    assert option.split()[0] in refusal(f"fit data {option}")


def test_an_option_for_text_is_refused_on_columns():
    with pytest.raises(gdcli.InputError, match="--skip is for a text file"):
        gdcli.fit({"x": [1, 2], "y": [2, 4]}, skip=1)


def test_a_name_in_another_letter_case_is_never_silently_a_parameter():
    text = "t,Conc,K,y\n1,5,1,17\n2,1,3,7\n3,4,2,18\n4,2,9,14\n"
    assert fit(text, "y = a*t+b*conc").solution == pytest.approx({"a": 2, "b": 3})
    with pytest.raises(gdcli.InputError, match="k could be a parameter or the column K"):
        fit(text, "y = k*t")
    assert fit(text, "y = k*t", x0={"k": 1}).notes == ["k is a parameter, not the column K."]


def test_a_column_of_labels():
    Path("data").write_text('Title\nsite,x,y\n"a, b",1,2\n# c,2,3\n None ,3,\n')
    assert open_table("data", Reading()).labels("site") == ["a, b", "None"]


def test_nulls_in_a_parquet_dictionary_are_missing():
    y = pa.array(["2.5", None, "6.5", "8.5"]).dictionary_encode()
    parquet.write_table(pa.table({"x": [1, 2, 3, 4], "y": y}), "data")
    result = gdcli.fit("data", "y = a*x+b")
    assert (result.solution, result.rows_dropped) == (pytest.approx({"a": 2, "b": 0.5}), 1)
