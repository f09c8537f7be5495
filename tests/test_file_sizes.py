"""The same text gives the same rows, drops and errors, whichever reader its size calls for."""

from pathlib import Path
from unittest.mock import patch

import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

import gdcli
from gdcli.data.formats import lines, text
from gdcli.data.formats.arrow import to_texts
from gdcli.data.reading import Reading
from gdcli.data.source import open_table

FORMS = [
    ("x,y", "{i},{i}.5"),
    ("x,y,z", "{i},{i}.5,7"),
    ("id,x,y", "a,{i},{i}.5"),
    ("x,y,note", '{i},{i}.5,"a, b"'),
    ("x,y", "2025-01-{i},{i}.5"),
    ("x,y", "0:{i}:00,{i}.5"),
]
ODD_CELLS = [
    *("", " ", "NA", "nan", "nan(1)", "***", "-", "inf", "1.#INF", "1e999", "-99", "+1", " 2 "),
    *("x", "y", "1_0", "0x1", "1d2", "1 000", "2 kg", "−1", "1 # c", "#1", "# c", "%", "!"),
    *(
        '"',
        '""',
        '"3"',
        '"3"5',
        '"4',
        '5"',
        '"a\nb"',
        "Total",
        "Mean",
        "2025-01-02",
        "TRUE",
        "\x1a",
    ),
]
ODD_LINES = ["", " ", ",", ",,", "HEADER", "# note", "#1,2", "----", "End", "7", "1,2,3,4", "\r"]


def outcome(bulk):
    with patch.object(text, "BULK", bulk), patch.object(lines, "_TAIL", 60):
        try:
            table = open_table("data", Reading(), ["x", "y"])
            columns = table.read(["x", "y"]) if {"x", "y"} <= set(table.names) else []
            labels = list(table.labels_of(table.names[:1]))
            labels.append([*map(list, table.text_rows())])
        except gdcli.InputError as error:
            return str(error)
        values = [(str(column.values.tolist()), column[1:]) for column in columns]
        return values, labels, table.source, table.notes


@st.composite
def files(draw):
    header, form = draw(st.sampled_from(FORMS))
    rows = [form.format(i=i) for i in range(10, 30)]
    for _ in range(draw(st.integers(0, 2))):
        place = draw(st.integers(0, len(rows) - 1))
        if draw(st.booleans()):
            rows.insert(place + 1, draw(st.sampled_from(ODD_LINES)).replace("HEADER", header))
        else:
            cells = rows[place].split(",")
            cells[draw(st.integers(0, len(cells) - 1))] = draw(st.sampled_from(ODD_CELLS))
            rows[place] = ",".join(cells)
    above = draw(st.sampled_from(["", "Title\n\n", "# missing: -99\n"]))
    below = draw(st.sampled_from(["\n", "", "\n\nEnd\n", "\nGain,2\nSlit,1\n"]))
    content = above + "\n".join([header, *rows]) + below
    separator, mark = draw(st.sampled_from([",.", "\t.", " .", ";,"]))
    content = content.replace(",", separator).replace(".", mark)
    return content.replace("\n", draw(st.sampled_from(["\n", "\r\n"])))


@given(st.lists(files(), min_size=3, max_size=3))
@example(["x,y,note\n" + "1,2,a\n" * 9 + "2,4,b\x1a\n" + "3,6,c\n" * 20])
def test_both_readers_agree(contents):
    for content in contents:
        Path("data").write_bytes(content.encode())
        assert outcome(bulk=0) == outcome(bulk=10**9)


@pytest.mark.parametrize(("header", "form"), FORMS)
def test_an_ordinary_large_file_is_left_to_the_compiled_reader(header, form):
    rows = "".join(form.format(i=i) + "\n" for i in range(10, 30))
    Path("data").write_text(f"Title\n\n{header}\n{rows * 7_000}\nEnd of data\n")
    table = open_table("data", Reading(), ["x", "y"])
    with patch.object(lines.Text, "lines", property(pytest.fail)):
        assert table.read(["y"])[0].values.sum() == 7_000 * 400
        assert table.labels("y")[19:21] == ["29.5", "10.5"]
    assert table.source["lines"] == [4, 140_003]


@given(st.lists(st.floats() | st.floats(-1e3, 1e3) | st.integers(-99, 99).map(float)))
def test_many_numbers_are_spelled_as_few_are(numbers):
    assert to_texts(np.array(numbers, float)) == [*map(repr, numbers)]


def test_predictions_stay_on_their_rows_in_a_large_file(cli):
    Path("data").write_text("x,y\n1,2\n2,4\n")
    Path("fit.json").write_text(cli("fit data --model 'y = a*x' --json").out)
    rows = [f"{i},{i}.125" for i in range(90_000)]
    Path("data").write_text("\n".join(["x,z", *rows[:500], ",", *rows[500:], ""]))
    x, _, prediction, *_ = cli("predict fit.json data").out.splitlines()[-1].split(",")
    assert (x, float(prediction)) == ("89999", pytest.approx(179_998))
