"""Proved global minima. Each optimum is known in closed form, or from the literature."""

import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import gdcli

CAMEL = "(4-2.1x^2+x^4/3)x^2+x*y+(4y^2-4)y^2"
CAMEL_MINIMUM = -1.031628453489877


def searched(formula, bounds, **options):
    return gdcli.minimize(formula, bounds=bounds, global_search=True, **options)


@pytest.mark.parametrize(
    ("formula", "bounds", "options", "optimum"),
    [
        (CAMEL, (-3, 3), {}, CAMEL_MINIMUM),
        ("x*exp(-x)", (0, 50), {"maximize": True}, 1 / math.e),
        ("abs(x-1)+abs(x*y-2)+3", (-4, 5), {}, 3),
        ("x-2sqrt(x)", (-4, 5), {}, -1),
        ("((x+y)/2-(x*y)^0.5)^2", (0, 10), {}, 0),
        ("if(x<1, x^2, (x-3)^2-1)", (-4, 5), {}, -1),
        ("x*log(x)", (0, 1), {}, -1 / math.e),
        ("-p*log2(p)-(1-p)*log2(1-p)", (0, 1), {"maximize": True}, 1),
        ("sum(x[i]^4-2x[i]^2, i=1..30)", (-2, 3), {}, -30),
        ("x*y", (-2, 2), {"subject_to": "x^2+y^2 = 2"}, -1),
        ("x+2y", (0, 9), {"subject_to": "x*y >= 8"}, 8),
        ("-x^2-y^2", (0, 3), {"subject_to": ["x+y <= 4", "x <= 2.5"]}, -10),
    ],
)
def test_the_optimum_lies_between_bound_and_value(formula, bounds, options, optimum):
    result = searched(formula, bounds, **options)
    assert result.converged and result.proved and "proved to within" in result.message
    assert result.value == pytest.approx(optimum, rel=1e-9)
    gap = result.bound - optimum if options.get("maximize") else optimum - result.bound
    assert 0 <= gap <= 1e-6 * max(1, abs(optimum))


@pytest.mark.parametrize("factor", [1e-12, 1e12])
def test_the_tolerance_follows_the_scale(factor):
    result = searched(f"{factor}*({CAMEL})", (-2, 2))
    assert result.proved and result.bound / factor == pytest.approx(CAMEL_MINIMUM, abs=1e-4)


def test_a_basin_that_the_search_missed_is_found():
    result = searched("x^2+y^2-5exp(-1e8((x-1)^2+(y+1)^2))", (-3, 3))
    assert result.proved and result.value == pytest.approx(-3)
    assert result.solution == pytest.approx({"x": 1, "y": -1})


def test_too_little_effort_gives_the_gap(cli):
    output = cli(f"minimize '{CAMEL}' --bounds -3:3 --global --proof-effort 0 --json")
    assert (output.code, output.json["proved"]) == (0, False)
    assert output.json["bound"] < CAMEL_MINIMUM
    assert "not proved" in output.json["message"] and "better by up to" in output.json["message"]


def test_a_pole_too_narrow_to_see_is_never_proved_away():
    result = searched("x^2+1e-40/(x-0.7)", (-1, 1), proof_effort=0.05)
    assert not result.proved and result.bound == -math.inf


def test_other_runs_claim_nothing(cli):
    assert not {"bound", "proved"} & cli("minimize x^2 --json").json.keys()


@pytest.mark.parametrize("options", ["--proof-effort 2", "--global --bounds 0:1 --proof-effort -1"])
def test_bad_effort(refusal, options):
    assert "--proof-effort" in refusal(f"minimize x^2 {options}")


SHAPES = ["({}+{})", "({}-{})", "({}*{})", "max({},{})", "sin(3*{}+{})", "abs({}-{})"]
SHAPES += ["({}/(1+({})**2))", "(sqrt({}+2)*{})", "({}*exp(-9*({})**2))"]
formulas = st.recursive(
    st.sampled_from(["x", "y", "(x-0.3)", "(y+1.1)"]),
    lambda parts: st.builds(str.format, st.sampled_from(SHAPES), parts, parts),
    max_leaves=6,
)


@settings(max_examples=settings().max_examples // 10)
@given(formula=formulas, row=st.none() | formulas)
def test_no_point_of_a_grid_is_below_the_bound(formula, row):
    formula += "+x*y/8"
    x, y = np.meshgrid(*[np.linspace(-2, 2, 301)] * 2)
    names = {**vars(np), "max": np.maximum, "x": x, "y": y}
    with np.errstate(all="ignore"):
        allowed = eval(f"{row} <= 0.4", names) if row else True
        lowest = np.fmin.reduce(eval(formula, names), None, initial=np.inf, where=allowed)
    rows = [f"{row} <= 0.4"] if row else []
    result = searched(formula, (-2, 2), subject_to=rows, proof_effort=0.05)
    assert result.bound <= lowest + 1e-12
