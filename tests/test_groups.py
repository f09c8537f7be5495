"""--by, --where, --weights and --derived."""

import csv
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from by_hand import T_10, enzyme, gauss_newton, write_csv
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

import gdcli

MODEL, LOGISTIC = "rate = Vm*conc/(K+conc)", "od = low+(high-low)/(1+(ec50/dose)^hill)"
FIT = f"fit enzyme.csv --model '{MODEL}'"
DOSES = np.geomspace(1e-3, 100, 12)
MANY = enzyme(list("abcdef"))


def alone(data, state, weights=1.0):
    conc, rate = (data[name][data["state"] == state] for name in ("conc", "rate"))
    return gauss_newton(lambda top, k: top * conc / (k + conc), rate, [200, 0.06], weights)


def logistic(low, high, ec50, hill):
    return low + (high - low) / (1 + (ec50 / DOSES) ** hill)


def screen(curves):
    labels = np.repeat(np.arange(len(curves)), len(DOSES))
    return {"compound": labels, "dose": np.tile(DOSES, len(curves)), "od": np.ravel(curves)}


@pytest.fixture(autouse=True)
def file(in_empty_folder):
    write_csv("enzyme.csv", enzyme())


@pytest.mark.parametrize("data", [enzyme(), MANY], ids=["one by one", "stacked"])
def test_each_group_is_a_whole_fit(data):
    result = gdcli.fit(data, MODEL, by="state", interval="symmetric")
    assert (result.status, [*result.groups]) == ("converged", [*dict.fromkeys(data["state"])])
    for state, fit in result.groups.items():
        known = alone(data, state)
        assert [*fit.solution.values()] == approx(known.x, rel=1e-7)
        assert [*fit.stderr.values()] == approx(known.errors, rel=1e-6)
        assert fit.interval["K"][1] == approx(known.x[1] + T_10 * known.errors[1], rel=1e-6)
        assert (fit.rss, fit.degrees_of_freedom) == (approx(known.rss), 10)


def test_a_stacked_profile_ends_where_the_squares_have_risen_enough():
    for state, fit in gdcli.fit(MANY, MODEL, by="state").groups.items():
        conc, rate = (MANY[name][MANY["state"] == state] for name in ("conc", "rate"))
        for k in fit.interval["K"]:
            rss = np.linalg.lstsq((conc / (k + conc))[:, None], rate)[1][0]
            assert rss / alone(MANY, state).rss - 1 == approx(T_10**2 / 10, rel=0.01)


def test_curves_need_no_starts_and_keep_their_order():
    rng = np.random.default_rng(1)
    truths = rng.uniform([0, 1, 0.03, 0.7], [0.3, 3, 3, 2], (40, 4))
    truths[::2, 3] *= -1
    curves = [logistic(*truth) + rng.normal(0, 0.02, 12) for truth in truths]
    result = gdcli.fit(screen(curves), LOGISTIC, by="compound")
    for fit, truth, od in zip(result.groups.values(), truths, curves, strict=True):
        assert [*fit.solution.values()] == approx(gauss_newton(logistic, od, truth).x, rel=1e-5)


def test_curves_that_are_only_noise_cost_the_others_nothing():
    truth, noise = [0.1, 2, 0.5, 1], np.random.default_rng(2).normal(0, 0.03, (12, 12))
    curves = noise + np.where(np.arange(12)[:, None] % 2, 0.1, logistic(*truth))
    result = gdcli.fit(screen(curves), LOGISTIC, by="compound", interval="symmetric")
    fits = [*result.groups.values()]
    assert (result.status, max(fit.cycles for fit in fits) <= 500) == ("incomplete", True)
    for fit, od in zip(fits[::2], curves[::2], strict=True):
        assert (fit.status, fit.rss) == ("converged", approx(gauss_newton(logistic, od, truth).rss))


def test_a_group_with_too_few_rows(cli):
    with open("enzyme.csv", "a") as file:
        file.write("=odd(),1,5\n")
    output = cli(f"{FIT} --by state --output table.csv")
    assert output.code == 3
    assert "In =odd(): 2 parameters need as many usable rows, and there are 1." in output.text
    first, _, last = csv.DictReader(Path("table.csv").read_text().splitlines())
    known = alone(enzyme(), "treated")
    assert [float(first[name]) for name in ("Vm", "K_stderr")] == approx(
        [known.x[0], known.errors[1]]
    )
    assert (last["state"], last["status"], last["Vm"]) == ("'=odd()", "error", "")


def test_several_columns_cross():
    data = {"a": list("ppppqqqq"), "b": [1, 1, 2, 2] * 2, "x": [1, 2] * 4}
    data["y"] = [1, 2, 2, 4, 3, 6, 4, 8]
    result = gdcli.fit(data, "y = k*x", by=["a", "b"])
    assert result.solution == approx({"p,1.k": 1, "p,2.k": 2, "q,1.k": 3, "q,2.k": 4})
    assert result.table()["b"] == ["1", "2", "1", "2"]


def test_labels_of_a_large_file():
    rows = np.arange(150_000)
    write_csv(
        "big.csv", {"g": np.array(["é", "b", "c"])[rows % 3], "x": rows, "y": rows * (rows % 3)}
    )
    assert gdcli.fit("big.csv", "y = k*x", by="g").solution == approx(
        {"é.k": 0, "b.k": 1, "c.k": 2}
    )


@pytest.mark.parametrize(
    "limit", [{"fix": {"K": 0.2}}, {"bounds": {"K": (0.2, None)}}, {"subject_to": "5*K >= 1"}]
)
def test_groups_under_limits(limit):
    for state, fit in gdcli.fit(MANY, MODEL, by="state", **limit).groups.items():
        conc, rate = (MANY[name][MANY["state"] == state] for name in ("conc", "rate"))
        shape = conc / (0.2 + conc)
        assert fit.solution["Vm"] == approx(shape @ rate / (shape @ shape), rel=1e-6)


def test_groups_of_counts():
    """A rate through the origin is the total count over the total time."""
    data = {"g": list("aaabbb"), "t": [1, 2, 5] * 2, "n": [2, 3, 11, 7, 9, 24]}
    result = gdcli.fit(data, "n = r*t", by="g", loss="poisson")
    assert result.solution == approx({"a.r": 2, "b.r": 5})
    assert result.groups["b"].stderr["r"] == approx(40**0.5 / 8)


ROWS = {"id": [1, 1, 2, 2, 3, 3], "kind": ["a b", "C", "a b", "d-1", "C", ""]}
ROWS |= {"day": [f"2025-01-0{n}" for n in range(1, 7)], "x": [1] * 6, "y": [1, 2, 4, 8, 16, 32]}


@pytest.mark.parametrize(
    ("condition", "kept"),
    [
        ("id == 1", [1, 2]),
        ("id >= 2 and y < 20", [4, 8, 16]),
        ("kind == a b", [1, 4]),
        ("kind = 'a b' or kind == d-1", [1, 4, 8]),
        ("(kind == c or id == 2) and 2*y > 4", [4, 8, 16]),
        ("day > 2025-01-04", [16, 32]),
        (["id != 2", "y > 1"], [2, 16, 32]),
    ],
)
def test_where(condition, kept):
    fit = gdcli.fit(ROWS, "y = m*x", where=condition)
    assert (fit.solution["m"], fit.rows_left_out) == (approx(np.mean(kept)), 6 - len(kept))


@given(st.lists(st.sampled_from([*"()=<>'\"{}[],-", "id", "kind", "C", "1", " and ", " or "])))
def test_any_condition_is_used_or_refused(parts):
    try:
        fit = gdcli.fit(ROWS, "y = m*x", where="".join(parts))
    except gdcli.InputError as error:
        assert "--where" in str(error)
    else:
        assert fit.rows_used + fit.rows_left_out == 6


def test_the_report_counts_what_is_left_out(cli):
    assert "12 used, 0 dropped, 12 left out" in cli(f"{FIT} --where 'state == treated'").text


def test_weights_are_relative_and_sigma_is_absolute():
    data = enzyme(["a"])
    known = alone(data, "a", 1 / data["rate"] ** 2)
    for weights in ("1/rate^2", "1e6/rate^2"):
        fit = gdcli.fit(data, MODEL, weights=weights)
        assert [*fit.solution.values(), *fit.stderr.values()] == approx([*known.x, *known.errors])
    scatter = (known.rss / 10) ** 0.5
    for share, is_off in ((scatter, False), (scatter / 5, True), (5 * scatter, True)):
        fit = gdcli.fit(data, MODEL, sigma=f"{share}*rate")
        assert [*fit.stderr.values()] == approx(known.errors * share / scatter)
        assert ("--weights" in fit.message) == is_off


def test_derived_values_use_the_whole_covariance():
    derived = ["e = Vm/K", "twice = 2*e"]
    result = gdcli.fit(MANY, MODEL, by="state", derived=derived, interval="symmetric")
    for state, fit in result.groups.items():
        (top, k), covariance, _ = alone(MANY, state)
        slopes = np.array([1 / k, -top / k**2])
        value, error = 2 * top / k, 2 * (slopes @ covariance @ slopes) ** 0.5
        assert fit.derived["twice"] == {
            "value": approx(value),
            "stderr": approx(error),
            "interval": approx((value - T_10 * error, value + T_10 * error)),
        }


def test_a_derived_interval_is_that_of_its_parameter():
    fit = gdcli.fit(enzyme(), MODEL, derived="affinity = 1/K")
    low, high = fit.interval["K"]
    assert fit.derived["affinity"]["interval"] == approx((1 / high, 1 / low), rel=2e-3)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--by stat", "No column is named 'stat'. Do you mean state?"),
        ("--by conc --by rate", "No group can be fitted"),
        ("--where 'cnc > 1'", "No column is named 'cnc'"),
        ("--where 'state == treted'", "state has no level 'treted'. Do you mean treated?"),
        ("--where 'conc > 50'", "leaves no rows"),
        ("--where '__import__(1)'", "--where"),
        ("--weights conc-0.1", "At line 2, --weights conc-0.1: -0.08 is a negative weight"),
        ("--weights '1/(conc-0.02)'", "At line 2"),
        ("--weights 1 --sigma 1", "not both"),
        ("--derived 'e = Vmax/K'", "'Vmax', which is not among Vm, K"),
        ("--derived 'K = 2*Vm'", "has a meaning already"),
        ("--by state --output enzyme.csv", "destroy the input"),
    ],
)
def test_refusal(refusal, options, cause):
    assert cause in refusal(f"{FIT} {options}")


def test_a_plain_fit_loads_none_of_this():
    write_csv("line.csv", {"x": [1, 2, 3], "y": [2, 4, 7]})
    command = [sys.executable, "-X", "importtime", "-m", "gdcli", "fit", "line.csv"]
    imports = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    unused = "groups", "levels", "where", "derived", "study", "workbook", "stack", "replicates"
    assert [name for name in unused if f".{name}\n" in imports] == []
