"""Verdicts at awkward points. What each formula does there is known from its algebra."""

import math
import runpy
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import gdcli


@pytest.mark.parametrize(
    ("formula", "options"),
    [
        ("abs(y-x)+x^3", {"x0": 0}),  # an inflection along a kink
        ("3abs(y-x^2)+(x-1)^3", {"x0": 1}),
        ("abs(y-x)+tanh(x)", {"x0": 1}),  # an asymptote along one
        ("exp(x)+3max(x+y-1,-2(x+y-1))", {"x0": {"x": -1080, "y": 1081}}),
        ("asinh(-3log(1+x^2)+3(exp(y-x^3/9-0.3)-(y-x^3/9-0.3)))", {}),
        ("abs(x)+exp(y+2)+max(0,1.3-z)+0.1(w-z^3/9-0.3)^6", {}),  # beside a true valley
        ("3tanh(x-0.3)+asin(y-x^3/9-1)+exp(z-0.3y-10)-(z-0.3y-10)", {}),  # along an edge
        ("x/(1+abs(x))", {}),  # which rounding flattens
        ("x/(1+x)", {"maximize": True, "x0": 1}),
        ("-log(1+x^2)+sqrt(1+(y+x)^2)", {"x0": {"x": 1.5, "y": 2}}),  # a valley that runs away
        ("z/(1+abs(z))+abs(w-sin(z))", {"x0": -3}),
        ("abs(x)+(1-cos(x))/x^2", {}),  # a hole, amid rounding noise
        ("atan(1/x)", {}),  # the open side of a jump
        ("if(x>0,x,1-x)", {}),
        ("abs(y-x)+x^3", {"subject_to": "x+y <= 10"}),
        ("if(x>0,x,1-x)+y^2", {"subject_to": "y >= 1"}),
        ("abs(x)+(1-cos(x))/x^2", {"subject_to": "x <= 10"}),
        ("sum(tanh(a)+(b-sin(i))^2, i=1..30000)", {"x0": 1}),
    ],
)
def test_no_minimum_is_never_converged(formula, options):
    assert gdcli.minimize(formula, **options).exit_code == 3


@pytest.mark.parametrize(
    ("formula", "options", "solution"),
    [
        ("x^1.5+y^2", {}, [0, 0]),  # on the edge of the domain
        ("(x-3)^2.5+x+(y-10)^2", {}, [3, 10]),
        ("x^y+(y-2)^2+x", {"bounds": {"y": (1, 3)}}, [0, 2]),
        ("-sqrt(1-(x-7)^2-(y-3)^2)", {}, [7, 3]),  # in a small domain
        ("-log(x-1000)-log(1001-x)", {}, [1000.5]),
        ("x+9/x", {"bounds": {"x": (0.001, 1e308)}}, [3]),  # in very wide bounds
        ("exp(x)-7x", {"bounds": {"x": (0, 1e9)}}, [math.log(7)]),
        ("if(x<0,5,x)", {}, [0]),  # on the closed side of a jump
        ("cosh(x)-x^2/2+hypot(y-x-2,0)", {"x0": 1}, [0, 2]),  # flat along a kink
        ("abs(y-x^2)+(x-2)^2", {}, [2, 4]),
        ("x^1.5+y^2", {"subject_to": "x+y >= -1"}, [0, 0]),
        ("sum((a-i)^2, i=1..30000)", {}, [15000.5]),
    ],
)
def test_awkward_minimum_is_found(formula, options, solution):
    result = gdcli.minimize(formula, **options)
    assert result.converged
    assert list(result.solution.values()) == pytest.approx(solution, rel=1e-9, abs=1e-3)


def test_no_floor_along_a_curved_kink():
    assert gdcli.minimize("abs(y-x^2)-0.1x").status == "diverged"


def test_narrow_curved_valley_is_followed_to_its_end():
    chain = "+".join(f"4(x{i + 1}-x{i}^2)^2" for i in range(20))
    result = gdcli.minimize(f"(x0-1)^2+{chain}", x0=3, bounds=(-100, 100))
    assert result.converged
    assert [abs(value) for value in result.solution.values()] == pytest.approx([1] * 21)


def test_creeping_along_a_valley_is_no_arrival():
    """The chain's only zeros have x0 = 1, and it falls all the way to them."""
    links = "+".join(f"1e12(x{i + 1}-2x{i}^2+1)^2" for i in range(5))
    result = gdcli.minimize(f"(x0-1)^2+{links}", x0={f"x{i}": 1 - 2 * (i == 0) for i in range(6)})
    assert not result.converged or result.solution["x0"] == pytest.approx(1)


@settings(max_examples=8)
@given(
    formula=st.sampled_from(["abs(Y-X)+X^3", "abs(Y-X)+X^4", "X^1.5+Y^2", "tanh(X)+Y^2"]),
    powers=st.tuples(*[st.sampled_from([-12, 0, 12])] * 3),
)
def test_verdict_does_not_depend_on_units(formula, powers):
    factor, x, y = (10.0**power for power in powers)
    scaled = formula.replace("X", f"(x/{x})").replace("Y", f"(y/{y})")
    result = gdcli.minimize(f"{factor}*({scaled})", x0={"x": 0.7 * x, "y": 0.4 * y})
    assert result.converged == (formula in ("abs(Y-X)+X^4", "X^1.5+Y^2"))


@pytest.mark.parametrize("model", ["y = a*tanh(x/k)", "y = a*erf(x/k)"])
def test_parameters_that_run_to_infinity_are_no_fit(model):
    """The rows curve up, and these models only curve down."""
    rows = {"x": [1, 2, 3, 4, 5, 6], "y": [1.9, 3.9, 6, 8.1, 10.3, 12.6]}
    assert gdcli.fit(rows, model=model).exit_code == 3


def test_best_fit_at_which_the_jacobian_vanishes():
    result = gdcli.fit({"x": [1, 2, 3, 4], "y": [-1, -2.1, -2.9, -4]}, model="y = a^2*x")
    assert (result.status, result.solution["a"]) == ("converged", pytest.approx(0, abs=1e-6))


def test_polynomial_in_timestamps_fails_and_its_centred_form_is_advised(cli, tmp_path):
    rows = "".join(f"{1_700_000_000 + step},{(step - 3) ** 2 + 1}\n" for step in range(7))
    (path := tmp_path / "log.csv").write_text("t,y\n" + rows)
    failure = cli(f"fit {path} --model 'y = a+b*t+c*t^2' --json").json
    assert failure["status"] == "stalled"
    advised = cli(failure["advice"]["command"].removeprefix("gdcli") + " --json").json
    assert advised["model"] == "y = a+b*(t-1700000003)+c*(t-1700000003)^2"
    assert advised["solution"] == pytest.approx({"a": 1, "b": 0, "c": 1})


def test_a_whole_start_keeps_the_terms_in_the_order_that_it_leads_to():
    """The start's heights are nearer to those of the terms in another order."""
    x = np.linspace(0, 1.2, 25)
    rows = {"x": x, "y": 0.1 * np.exp(-x) + 0.9 * np.exp(-3 * x) + 1.5 * np.exp(-5 * x)}
    start = {"a": 1.2, "p": 0.3, "b": 5.6, "q": 5.5, "c": 6.5, "r": 7.6}
    found = gdcli.fit(rows, "y = a*exp(-p*x)+b*exp(-q*x)+c*exp(-r*x)", x0=start).solution
    assert [found[rate] for rate in "pqr"] == pytest.approx([1, 3, 5])


def test_best_fit_on_the_edge_of_the_domain():
    """SciPy's least_squares gives these with L held at 6, below which the model has no value."""
    rows = {"x": np.arange(7), "y": [12, 9.1, 6.4, 4.0, 1.9, 0.4, 0.02]}
    result = gdcli.fit(rows, model="y = 12*(1-(x/L)^p)^q")
    assert result.converged
    assert result.solution == pytest.approx({"L": 6, "p": 1.1045998, "q": 1.7971574}, rel=1e-6)


def test_generated_formulas():
    awkward = runpy.run_path(str(Path(__file__).parent.parent / "benchmarks" / "awkward.py"))
    faults = [awkward["attempt"](f"tests {index}") for index in range(20)]
    assert [fault.case for fault in faults if fault.is_false or fault.is_missed] == []


@pytest.mark.parametrize(
    ("formula", "constraint", "value"),
    [
        ("sqrt(y)+2", "y <= 1", 2),
        ("x+sqrt(x+1)", "x <= 3", -1),
        ("sqrt(abs(x))+0u", "u = x", 0),
        ("sqrt(1+(x-1)^2)+u^6", "u = y-x+2", 1),
    ],
)
def test_awkward_minimum_is_found_under_a_constraint(formula, constraint, value):
    result = gdcli.minimize(formula, subject_to=constraint)
    assert (result.status, result.value) == ("converged", pytest.approx(value, abs=1e-6))


def test_inflection_along_curved_equalities_is_left():
    """Problem 47 of Hock and Schittkowski, whose published point is no minimum."""
    result = gdcli.minimize(
        "(a-b)^2+(b-c)^3+(c-d)^4+(d-f)^4",
        subject_to=["a+b^2+c^3 = 3", "b+d-c^2 = 1", "a*f = 1"],
        x0=1,
    )
    assert (result.status, result.value) == ("converged", pytest.approx(-0.026714182694))


@pytest.mark.parametrize(
    ("formula", "options", "solution"),
    [
        ("abs(x-10)^3+(y-x)^2-0.1sqrt(1-(z-sin(y))^2)", {"x0": 1}, [10, 10, math.sin(10)]),
        ("(x-10)^0.3+(y-x^2)^0.3+(z+7y)^1.5", {}, [10, 100, -700]),
        ("abs(y)^0.5+(y^3)^1.5+x^2", {"x0": 1}, [0, 0]),
        ("if(z-0.3<0,1.3-z,z-0.3)+abs(x)", {"x0": 1}, [0, 0.3]),  # the double is below 0.3
        ("asin(x-10)+asin(y+7x)", {}, [9, -64]),  # in a narrow domain, far from any start
        ("30cosh(x-10)+y-x^3/9-log(y-x^3/9)", {"x0": 1}, [10, 1000 / 9 + 1]),
        ("3(x-10)^0.3+0.1(y-x^3/9)^6+abs(z)", {}, [10, 1000 / 9, 0]),  # flat beside a cusp
        ("exp(if(x<y,y,y))+x", {"bounds": (0, 10), "x0": 1}, [0, 0]),  # a jump of no height
        ("max(x^2,y)+abs(x)+(y+1)^2", {"x0": 1}, [0, -1]),
    ],
)
def test_minimum_among_edges_and_bends_is_found(formula, options, solution):
    result = gdcli.minimize(formula, **options)
    assert result.converged
    assert list(result.solution.values()) == pytest.approx(solution, abs=1e-3)


@pytest.mark.parametrize("formula", ["1/(x-cbrt(2))", "x^2+log(min(x,1))"])
def test_pole_is_named_from_either_side(formula):
    assert "pole" in gdcli.minimize(formula, bounds=(0, 10), x0=0.5).message


def test_asymptote_along_a_curved_kink_has_a_floor():
    result = gdcli.minimize("atan(x)+3abs((y-x^2)^2-1)", x0={"x": 0.6, "y": 1})
    assert result.status in ("not_a_minimum", "stalled")
