"""Features in pairs: each pair works, or is refused with its reason."""

import csv
import json
import re
from pathlib import Path

import numpy as np
import openpyxl
import pytest
from pytest import approx

import gdcli

# Through the origin, the slopes are 2 for A and 3 for B, since the wobble is orthogonal to x.
X, WOBBLE = np.array([1.0, 2, 3, 4]), np.array([0.2, -0.1, 0.4, -0.3])
LINES = {"g": [*"AAAABBBB"], "x": [*X, *X], "y": [*(2 * X + WOBBLE), *(3 * X + WOBBLE)]}
FIT = "fit d.csv --model 'y = a*x'"


@pytest.fixture(autouse=True)
def files(in_empty_folder):
    rows = [list(LINES), *zip(*LINES.values(), strict=True)]
    Path("d.csv").write_text("".join(",".join(map(str, row)) + "\n" for row in rows))
    book = openpyxl.Workbook()
    for row in [["Two lines"], [], *rows]:
        book.active.append(row)
    book.save("d.xlsx")


def save(cli, line):
    Path("saved.json").write_text(cli(f"{line} --json").out)


@pytest.mark.parametrize("data", ["d.csv", "d.xlsx"])
def test_where_with_predict(cli, data):
    save(cli, f"{FIT} --by g")
    output = cli(f"predict saved.json {data} --where 'g == B' --where 'x > 2'")
    rows = list(csv.DictReader(output.out.splitlines()))
    assert [(row["g"], float(row["prediction"])) for row in rows] == [
        ("B", approx(9)),
        ("B", approx(12)),
    ]
    assert "left out by --where: 6" in output.err


def test_where_spares_predict_the_rows_that_it_would_refuse():
    fit = gdcli.fit(LINES, "y = a[g]*x")
    new = {"g": ["A", "C", "B"], "x": ["1", "<LOQ", "2"], "y": [4, 5, 9]}
    result = gdcli.predict(fit, new, where="g != C")
    assert (result.columns["prediction"], result.rows_left_out) == (approx([2, 6]), 1)
    assert gdcli.predict(fit, new, where="g != C", solve="x").columns["x"] == approx([2, 3])


@pytest.mark.parametrize("data", ["d.csv", "d.xlsx", LINES])
def test_where_with_train_is_training_on_those_rows(data):
    chosen = gdcli.train(data, "y", where="g == B", hidden=3, epochs=5)
    alone = gdcli.train({name: LINES[name][4:] for name in "xy"}, "y", hidden=3, epochs=5)
    assert (chosen.rows_used, chosen.rows_left_out, chosen.where) == (4, 4, ["g == B"])
    assert chosen.scores["loss"] == approx(alone.scores["loss"])


def test_where_with_a_network_s_prediction(cli):
    assert "2 left out by --where" in cli("train d.csv --y g --epochs 2 --where 'x < 4'").text
    save(cli, "train d.csv --y g --epochs 2")
    header, *rows = cli("predict saved.json d.csv").out.splitlines()
    assert cli("predict saved.json d.csv --where 'g == B'").out.splitlines() == [header, *rows[4:]]


def test_where_on_a_file_of_words(cli):
    Path("w.csv").write_text("sky,wind,out\n" + "sun,low,yes\nrain,high,no\nfog,low,no\n" * 3)
    assert cli("train w.csv --where 'sky != fog' --epochs 2 --json").json["rows_used"] == 6


def test_groups_show_their_constraints(cli):
    text = cli(f"{FIT} --by g --subject-to 'a <= 2.5'").text
    # The mean loss is (a − 3)²·30/8 and a constant, so its slope at 2.5 is −3.75.
    assert "A a <= 2.5 0.5 no 0 B a <= 2.5 0 yes -3.75" in text


def test_many_groups_count_where_a_constraint_binds(cli, monkeypatch):
    monkeypatch.setattr("gdcli.output.group_report._MOST_WITH_INTERVALS", 1)
    assert "a <= 2.5 binds in 1 of 2 fits" in cli(f"{FIT} --by g --subject-to 'a <= 2.5'").text


def test_constraints_on_levels_are_shown_as_typed(cli):
    line = "fit d.csv --model 'y = a[g]*x' --subject-to 'a[A] <= a[B] <= 1' --subject-to 'a >= 2'"
    result = cli(f"{line} --json").json
    chain, *each = result["constraints"]
    assert [row["constraint"] for row in (*chain["rows"], *each)] == [
        *("a[A] <= a[B]", "a[B] <= 1"),
        *("a[A] >= 2", "a[B] >= 2"),
    ]
    assert result["status"] == "infeasible" and "{" not in result["message"]


@pytest.mark.parametrize(
    ("model", "reason", "remedy"),
    [
        ("y = (a*x+b)^1.2", "a, b set that bound together", {"model": "y = a*(x-x0)^1.2"}),
        ("y = a*sqrt(x-x0)", "slope is infinite", {"model": "y = a*sqrt(x-x0)", "fix": {"x0": 1}}),
    ],
)
def test_a_fit_on_the_edge_of_its_domain_says_why_it_has_no_interval(model, reason, remedy):
    rows = {"x": [1, 2, 3, 4, 5, 6], "y": [0, 0.01, 0.1, 1.7, 3.3, 5.4]}
    fit = gdcli.fit(rows, model)
    assert fit.converged and fit.interval["a"] is None and reason in fit.message
    assert "Not determined" not in fit.message
    assert None not in gdcli.fit(rows, **remedy).interval["a"]


@pytest.mark.parametrize(
    "options",
    [
        "--loss huber",
        "--weights 1 --derived 'twice = 2a'",
        "--sigma 0.3 --sigma-x 0",
        "--subject-to 'a <= 9'",
        "--lr 0.1",
        "--let 'unused = 0' --where 'x > unused'",
        "--trace t.csv --output o.csv --plot",
    ],
)
def test_groups_with(cli, options):
    solution = cli(f"{FIT} --by g {options} --json").json["solution"]
    assert solution == approx({"A.a": 2, "B.a": 3}, rel=1e-6)


def test_a_label_is_one_level_however_its_accent_is_encoded():
    fit = gdcli.fit(LINES | {"g": [*"AAAA", *["\u00fc", "u\u0308"] * 2]}, "y = a*x", by="g")
    assert list(fit.solution.values()) == approx([2, 3])
    assert gdcli.predict(fit, {"g": ["u\u0308"], "x": [1]}).columns["prediction"] == approx([3])


def test_groups_with_counts():
    """For a mean of a·x, Poisson's estimate is Σy/Σx."""
    rows = LINES | {"y": [2, 5, 6, 7, 1, 9, 8, 12]}
    assert gdcli.fit(rows, "y = a*x", by="g", loss="poisson").solution == approx(
        {"A.a": 2, "B.a": 3}
    )


def test_constraints_with_a_global_search():
    result = gdcli.minimize("x*y", subject_to="x^2+y^2 <= 2", bounds=(-3, 3), global_search=True)
    assert result.proved and result.value == approx(-1)


@pytest.mark.parametrize(
    ("line", "reason"),
    [
        (f"{FIT} --global", "for minimize, not for fit. A fit searches .* cannot prove"),
        (f"{FIT} --maximize", "for minimize, tune, not for fit.*--likelihood"),
        ("train d.csv --by g", "--where trains on one group"),
        ("minimize x^2 --integer x", "continuous"),
        ("minimize x^2 --where 'x > 1'", "for fit, train, predict, not for minimize"),
        ("minimize x^2 --wher 1", "No such option"),
        ("minimize x^2 --subject-to 'x >= 1' --method adam", "cannot follow --subject-to"),
        ("tune --bounds a=0:1 --subject-to 'a <= 1' -- echo {a}", "Have the program fail"),
        ("tune --bounds a=0:1 --choice k=x,y --method spsa -- echo {a} {k}", "a --choice has none"),
    ],
)
def test_refused(refusal, line, reason):
    assert re.search(reason, refusal(line))


@pytest.mark.parametrize("option", ["--solve x", "--new-values"])
def test_a_likelihood_has_no_curve_to_read(cli, refusal, option):
    save(cli, "fit d.csv --likelihood '0-(y-a*x)^2'")
    assert "is of a --likelihood" in refusal(f"predict saved.json d.csv {option}")


@pytest.mark.parametrize("option", ["--solve x", "--new-values", "--stack"])
def test_a_network_refuses_what_is_for_a_fit(refusal, option):
    Path("net.json").write_text(json.dumps(gdcli.train(LINES, "y", epochs=1).to_dict()))
    assert "is for a fit, and this is a network" in refusal(f"predict net.json d.csv {option}")
