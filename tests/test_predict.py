"""Saved fits, applied to new rows."""

import csv
import json
from datetime import UTC, datetime
from pathlib import Path

import numpy as np
import pyarrow as pa
import pytest
from pyarrow import parquet

import gdcli

LINE = {"x": [0, 1, 2, 3], "y": [1.1, 2.9, 4.9, 7.1]}
STORED = Path(__file__).parent / "data" / "fit_format_1.json"


@pytest.fixture
def saved():
    Path("fit.json").write_text(json.dumps(gdcli.fit(LINE, "y = a*x+b").to_dict()))


def test_csv_with_the_textbook_band(cli, saved):
    Path("new.csv").write_text("id;x\n=1+1;-1,5\nb;\n@c;4\n")
    header, first, empty, _ = csv.reader(cli("predict fit.json new.csv").out.splitlines())
    half = 4.302653 * (0.02 * (1 / 4 + 9 / 5)) ** 0.5
    assert header == ["id", "x", "prediction", "lower", "upper"]
    assert first[:2] == ["'=1+1", "-1.5"]
    assert [*map(float, first[2:])] == pytest.approx([-2, -2 - half, -2 + half])
    assert empty == ["b", "", "", "", ""]


def test_dates_keep_the_origin_of_the_fit():
    fit = gdcli.fit({"day": ["2025-01-01", "2025-01-02", "2025-01-03"], "y": [0, 2, 4]})
    assert gdcli.predict(fit, {"day": ["2025-02-01"]}).columns["prediction"] == pytest.approx([62])
    with pytest.raises(gdcli.InputError, match="must hold dates"):
        gdcli.predict(fit, {"day": [3]})


def test_another_unit_is_refused():
    fit = gdcli.fit({"x": ["1 km", "2 km"], "y": [2, 4]}, "y = a*x")
    with pytest.raises(gdcli.InputError, match="in m, not km"):
        gdcli.predict(fit, {"x": ["500 m"]})


def test_no_band_where_the_fit_left_the_answer_open():
    fit = gdcli.fit({**LINE, "u": LINE["x"]}, "y = a*x+b*u+c")
    lower = gdcli.predict(fit, {"x": [1, 1], "u": [1, 2]}).columns["lower"]
    assert np.isnan(lower).tolist() == [False, True]


def test_several_outputs():
    fit = gdcli.fit({**LINE, "z": [0, -1, -2, -3]}, y=["y", "z"])
    columns = gdcli.predict(fit, {"x": [10]}).columns
    assert [*columns["y.prediction"], *columns["z.prediction"]] == pytest.approx([21, -10])


def test_format_1_opens():
    columns = gdcli.predict(STORED, {"When": ["2025-01-11"]}).columns
    half = 4.302653 * (0.016 * (1 / 4 + 49 / 20)) ** 0.5
    assert [v[0] for v in columns.values()] == pytest.approx([12.86, 12.86 - half, 12.86 + half])


def test_refusals(refusal, saved):
    Path("new.csv").write_text("x\n1\n")
    assert "same file" in refusal("predict fit.json new.csv --output ./new.csv")
    assert "not the whole output" in refusal("predict new.csv fit.json")
    fit = json.loads(Path("fit.json").read_text())
    for change, cause in [
        ({"format_version": 99}, "later release"),
        ({"status": "diverged"}, "failed"),
        ({"model": "y = __import__('os').getpid()"}, "cannot hold"),
    ]:
        Path("fit.json").write_text(json.dumps(fit | change))
        assert cause in refusal("predict fit.json new.csv --output out.csv")
    assert sorted(path.name for path in Path().iterdir()) == ["fit.json", "new.csv"]


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("x,y\ns,V\n1,2\n2,4\n", "x,z\nms,V\n500,1\n", "in ms, not s"),
        ("x,y\n1 kg,2\n2 kg,4\n", "x\n500 g\n", "in g, not kg"),
        ("x,y\n1,2\n2,4\n", "x\n1:30:00\n", "not plain numbers"),
        ("x,y\n12/31/45,2\n12/31/46,4\n", "x\n1947-12-31\n", "century"),
    ],
)
def test_a_file_on_another_scale_is_refused(old, new, cause):
    Path("old.csv").write_text(old)
    Path("new.csv").write_text(new)
    with pytest.raises(gdcli.InputError, match=cause):
        gdcli.predict(gdcli.fit("old.csv", "y = a*x"), "new.csv")


def test_digits_stay_a_number_if_they_were_one_in_the_fit():
    fit = gdcli.fit({"x": [1, 2], "y": [2, 4]}, "y = a*x")
    assert gdcli.predict(fit, {"x": [20240131]}).columns["prediction"] == pytest.approx([40480262])


def test_reading_options(cli, saved):
    Path("new.txt").write_text("7:7\na:1\nb:-1\n")
    out = cli("predict fit.json new.txt --skip 1 --sep : --columns id,x --missing -1").out
    _, first, second = csv.reader(out.splitlines())
    assert (float(first[2]), second[2]) == (pytest.approx(3), "")


def test_parquet_keeps_ids_and_time_zones(cli):
    moments = [datetime(2025, 1, day, tzinfo=UTC) for day in (1, 2, 3)]
    when = pa.array(moments, pa.timestamp("ns", "+09:00"))
    columns = {"id": [2**62 + 1, None, 7], "when": when, "y": [0.0, 2.0, 4.0]}
    parquet.write_table(pa.table(columns), "data")
    Path("fit.json").write_text(cli("fit data --model 'y = a*when' --json").out)
    _, first, second, _ = csv.reader(cli("predict fit.json data").out.splitlines())
    assert (first[:2], second[0]) == ([str(2**62 + 1), "2025-01-01 09:00:00+09:00"], "")
    later = gdcli.predict("fit.json", {"when": ["2025-01-02T06:00-06:00"]})
    assert later.columns["prediction"] == pytest.approx([3])
