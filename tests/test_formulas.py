"""The formula language and its limits."""

import json
import math
import shlex
from pathlib import Path

import mpmath
import numpy as np
import pytest

import gdcli
from gdcli.formula.primitives import FLOATS
from gdcli.formula.program import read_formula


@pytest.mark.parametrize(
    ("formula", "value"),
    [
        ("x**2 + x^3", 12),
        ("2x + 3(x+1) + (x+1)(x-1)", 16),
        ("2 pi x", 4 * math.pi),
        ("f(x) = x³ − 2x² + 6", 6),
        ("3×x · π", 6 * math.pi),
        ("np.exp(x) + math.sqrt(x)", math.exp(2) + math.sqrt(2)),
        ("-x^2", -4),
        ("x^-1", 0.5),
        ("x^3^2", 512),
        ("e^x", math.exp(2)),
        ("e*x", 4),
        ("np.e*x", 2 * math.e),
        ("ln(x) + log(x) + log2(x) + log10(50x)", 2 * math.log(2) + 3),
        ("cbrt(-4x) + abs(-x) + min(x, 1, 5) + max(x, 7)", 8),
        ("relu(-x) + sigmoid(0*x) + softplus(0*x) + erf(x)", 0.5 + math.log(2) + math.erf(2)),
        ("gamma(2x) + lgamma(x+2)", 6 + math.log(6)),
        ("besselj(1, x)", float(mpmath.besselj(1, 2))),
        ("if(1 < x <= 2 and x != 3, 5, log(-x)) + if(x ≥ 3 or x == 2, x, 0)", 7),
        ("if(x > 9 and log(-x) < 1 or x < 9, 1, 0)", 1),
        ("sum(x^k, k=0..3) + prod(x+k, k=1..2)", 27),
        ("sum(i*j*x, i=1..3, j=i+1..3)", 22),
        ("sum(e(e+1)x, e=1..2)", 16),
        ("gamma*gamma(x+1) + sum + sum(k, k=1..2)", 17),
        ("x and y", 8),
        ("1.2345678901234567 + 0*x", 1.2345678901234567),
    ],
)
def test_value_at_2(formula, value):
    assert gdcli.derive(formula, 2).points[0]["value"] == pytest.approx(value, rel=3e-16)


@pytest.mark.parametrize("name", ["S", "N", "I", "E", "lambda", "beta", "gamma", "xy", "x1", "θ"])
def test_every_name_is_a_variable(name):
    assert gdcli.minimize(f"({name}-3)^2", lr=0.5, x0=0).solution == {name: 3}


@pytest.mark.parametrize(
    ("formula", "cause"),
    [
        ("x^2+1/2x", "(1/2)*x or 1/(2*x)"),
        ("sinn(x)", "sin(...)"),
        ("sin x", "is a function"),
        ("(x-1", "never closed"),
        ("x)", "closes nothing"),
        ("x+", "ends too early"),
        ("0,5*x", "comma"),
        ("5", "no variable"),
        ("", "empty"),
        ("x+9^9^9", "too large"),
        ("x+sqrt(-1)", "not a real number"),
        ("x^2 = 4", "equation"),
        ("x" + "+x" * 250_000, "limit of 500,000"),
        ("(" * 1001 + "x" + ")" * 1001, "limit of 1,000"),
        ("+".join(f"x{i}" for i in range(5001)), "limit of 5,000"),
    ],
    ids=lambda text: text[:20],
)
def test_refusal_names_the_cause(formula, cause):
    with pytest.raises(gdcli.InputError) as error:
        gdcli.minimize(formula)
    assert cause in str(error.value)


def test_text_is_never_run_as_python(refusal):
    refusal("""minimize 'x^2+len(open("probe","w").name)'""")
    assert not Path("probe").exists()


def test_names_are_never_markup_or_code(cli):
    assert "[red]import os = 3.0" in cli("minimize '({[red]import os}-3)^2'").out


def test_leading_minus_is_not_an_option(cli):
    assert cli("minimize '-exp(-x^2)' --lr 0.1 --x0 0.5 --json").json["value"] == -1


def test_option_may_be_a_constant_formula(cli):
    assert cli("minimize 'sin(x)' --bounds x=pi/2:2pi --json").json["value"] == -1


def test_deep_nest():
    result = gdcli.derive("sin(" * 1000 + "x" + ")" * 1000, 1)
    x, slope = 1.0, 1.0
    for _ in range(1000):
        x, slope = math.sin(x), slope * math.cos(x)
    assert result.points[0]["gradient"]["x"] == pytest.approx(slope)


def test_high_power_of_a_sum_is_not_expanded():
    assert gdcli.derive("(x+y+z+1)^1000").gradient["x"] == "1000*(x + y + z + 1)**999"


def test_many_variables():
    formula = "+".join(f"10^{i % 9 - 4}*(x{i}-{i})^2+(x{i}-x{i + 1}+1)^4" for i in range(400))
    result = gdcli.minimize(f"{formula}+(x400-400)^2", x0=0)
    assert result.converged
    assert list(result.solution.values()) == pytest.approx(range(401), abs=1e-9)


PRECISE = {name: getattr(mpmath, name) for name in FLOATS if hasattr(mpmath, name)}
PRECISE |= {"abs": abs, "min": min, "max": max, "pow": mpmath.power}
PRECISE["log2"] = lambda a: mpmath.log(a, 2)


def test_code_runs_on_another_kind_of_number_with_exact_constants():
    def number(text):
        return +getattr(mpmath, text) if text.isalpha() else mpmath.mpf(text)

    with mpmath.workdps(50):
        run = read_formula("(1+1e-20)*x/10 + sigmoid(pi*x) - 0.1x").gradient.bind(PRECISE, number)
        value, slope = run(mpmath.mpf(1))
        share = 1 / (1 + mpmath.exp(-mpmath.pi))
        assert abs(value - share - mpmath.mpf("1e-21")) < 1e-45
        assert abs(slope - mpmath.pi * share * (1 - share) - mpmath.mpf("1e-21")) < 1e-45


@pytest.mark.parametrize("count", [5, 100_001])
@pytest.mark.parametrize(
    ("name", "reference"),
    [
        ("erf", mpmath.erf),
        ("erfc", mpmath.erfc),
        ("sigmoid", lambda a: 1 / (1 + mpmath.exp(-a))),
        ("softplus", lambda a: mpmath.log1p(mpmath.exp(a))),
    ],
)
def test_arrays_keep_their_digits_in_the_tails(name, reference, count):
    x = np.linspace(-20, 20, count)
    (found,) = read_formula(f"{name}(x)").value.on_arrays(x)
    for index in range(0, count, count // 4):
        assert found[index] == pytest.approx(float(reference(x[index])), rel=1e-13, abs=0)


@pytest.mark.parametrize(
    ("name", "reference"),
    [
        ("gamma({})", mpmath.gamma),
        ("lgamma({})", lambda a: mpmath.log(abs(mpmath.gamma(a)))),
        ("besselj(2, {})", lambda a: mpmath.besselj(2, a)),
        ("normcdf({})", mpmath.ncdf),
    ],
)
@pytest.mark.parametrize("x", [-12.5, -0.3, 0.7, 8.0])
def test_special_function_and_its_derivatives(name, reference, x):
    with mpmath.workdps(40):
        expected = pytest.approx([float(d) for d in mpmath.diffs(reference, x, 2)], 1e-12, 0)
    formula, many = read_formula(name.format("x")), np.full(60_000, x)
    assert [*formula.gradient(x), *formula.hessian_product(x, 1.0)] == expected
    found = *formula.gradient.on_arrays(many), *formula.hessian_product.on_arrays(many, 1.0)
    assert [column[0] for column in found] == expected


def test_branch_not_taken_spoils_nothing():
    formula = read_formula("y*if(x > 0, sqrt(x)*log(x*y), if(x < -5, 1/(x+1), x^3))")
    assert formula.gradient(-1.0, 2.0) == (-2, 6, -1)
    assert formula.hessian_product(-1.0, 2.0, 1.0, 0.0) == (-12, 3)
    assert 0 < formula.rounding(-1.0, 2.0)[0] < 100
    assert formula.undefined_step({"x": -1.0, "y": 2.0}) is None
    assert formula.undefined_step({"x": 1.0, "y": -2.0}) == "log(-2)"


def test_condition_with_no_value_has_none():
    with pytest.raises(gdcli.InputError, match=r"needs sqrt\(-1\)"):
        gdcli.derive("if(sqrt(x) < 1, x, 2x)", -1)


def test_written_branches_can_be_typed_again():
    written = gdcli.derive("if(0 < x < 1 or x != y, x^2*y, y)").gradient["x"]
    assert written == "if((0 < x and x < 1) or x != y, 2*x*y, 0)"
    assert gdcli.derive(written, {"x": 2, "y": 3}).points[0]["value"] == 12


@pytest.mark.parametrize(
    ("formula", "slope"),
    [("if(x < 1, 0, 1)+x", None), ("if(x < 1, -x, x-2)", None), ("if(x < 1, x^2, 2x-1)", 2)],
)
def test_slope_at_a_switch(formula, slope):
    assert gdcli.derive(formula, 1).to_dict()["points"][0]["gradient"] == {"x": slope}


def test_minimum_on_a_switch():
    result = gdcli.minimize("if(x < 2, 4-2x, x-2) + (y-x)^2", x0=7)
    assert result.converged
    assert result.solution == pytest.approx({"x": 2, "y": 2})


def test_parts_take_arguments_and_come_in_any_order():
    let = ["s[i] = sum(w(j)*i, j=1..i)", "w(t) = c*t", "c = x^2"]
    (point,) = gdcli.derive("sum(s[j], j=1..n)", 1, let=let, fix={"n": 3}).points
    assert (point["value"], point["gradient"]) == (1 + 3 * 2 + 6 * 3, {"x": 50})


def test_part_sees_the_index_of_its_sum():
    derived = gdcli.derive("sum(w*d, i=1..2)", let=["w = i^2", "d = x[i]"])
    assert derived.gradient == {"x[1]": "1", "x[2]": "4"}


def test_a_value_does_not_change_how_a_formula_reads():
    assert gdcli.derive("r^2 h", fix={"r": 3}).gradient == {"h": "9"}


@pytest.mark.parametrize(
    ("line", "cause", "place"),
    [
        ("'sum(x[i/2]^2, i=1..4)'", "whole number, and here is 0.5", "x[i/2]"),
        ("'x[1.5]^2'", "whole number, and here is 1.5", "x[1.5]"),
        ("'sum(x[j]^2, i=1..4)'", "j has no value", "j]"),
        ("'sum(x[i]^2, i=1..n)'", "--fix n=10", "n)"),
        ("'y[x[1]]'", "cannot depend on a variable", "x[1]"),
        ("'x[1]+x[1,2]'", "2 indices here, but one index", "x[1,2]"),
        ("'sum(x[i]^2, i=1..n)' --fix n=0", "empty: it runs from 1 to 0", "i=1"),
        ("'sum(x[i]^2, i=1..1e12)'", "limit of", "i=1"),
        ("'sum(x[i,j], i=1..1e4, j=1..1e4)'", "limit of", "j=1"),
        ("'sum(sum(x[i], i=1..2), i=1..2)'", "in use already", "i=1..2), i"),
        ("'sum(x[i])'", "needs a range", "sum"),
        ("'1+if(x, 1, 2)'", "A condition such as", "x, 1"),
        ("'1+(x < 1)'", "no value of its own", "(x"),
        ("a --let 'a = 1+b' --let 'b = 2a'", "a needs b, b needs a", "b"),
        ("a --let 'a = a+1'", "circular", "a+1"),
        ("'d[1,2]' --let 'd[i] = x[i]'", "takes one argument", "d["),
        ("x --let 'R = 2x'", "nothing uses it", "R"),
        ("'sum(x(i), i=1..2)'", "x[...]", "x(i)"),
        ("x --let 'x^2'", "names a part", "x^2"),
    ],
)
@pytest.mark.parametrize("command", ["minimize", "derive"])
def test_refusal_points_at_the_place(refusal, command, line, cause, place):
    *message, text, pointer = refusal(f"{command} {line}").splitlines()
    assert cause in " ".join(message)
    assert text[pointer.index("^") :].startswith(place)


def test_fixing_an_unused_name_is_refused(refusal):
    assert "'m'" in refusal("minimize 'sum(x[i]^2, i=1..3)' --fix m=3")
    assert "'x[4]'" in refusal("minimize 'sum(x[i]^2, i=1..3)' --fix x[4]=3")


def test_options_cover_all_a_family_or_a_member(cli):
    formula = "'(a-9)^2 + sum((u[i,j]-9)^2, i=1..n, j=1..2)' --fix 'n=2,u[1, 2]=0'"
    found = cli(f"minimize {formula} --bounds 0:5 --bounds 'u=-1:1,u[n,1]=3:3' --json").json
    assert found["solution"] == {"a": 5, "u[1,1]": 1, "u[2,1]": 3, "u[2,2]": 1}
    assert found["value"] == 16 + 64 + 81 + 36 + 64


def test_rates_and_starts_by_family():
    formula = "sum(x[i]^2, i=1..2) + y^2"
    rates, start = {"x": 0.25, "y": 0.125}, {"x": 4, "x[2]": 8, "y": 4}
    result = gdcli.minimize(formula, lr=rates, x0=start, max_iter=1)
    assert result.solution == {"x[1]": 2, "x[2]": 4, "y": 3}


def test_start_outside_the_bounds_is_moved():
    result = gdcli.minimize("(x-1)^2+(y-5)^2", bounds=(0, 3), x0={"x": 2, "y": 9})
    assert (result.start, result.solution) == ({"x": 2, "y": 3}, {"x": 1, "y": 3})
    assert "moved inside the bounds, for y." in result.message


def test_advice_repeats_the_definitions(cli):
    line = "minimize 'sum(d[i]^2, i=1..n)' --let 'd[i] = x[i]-i' --fix n=2 --bounds : --lr 2 --json"
    command = shlex.split(cli(line).json["advice"]["command"])
    solution = cli(shlex.join([*command[1:], "--json"])).json["solution"]
    assert solution == pytest.approx({"x[1]": 1, "x[2]": 2})


def test_saved_fit_predicts_with_the_whole_language():
    def curve(t):
        return np.where(t < 0, 5, 1 + 2 * np.cos(t) + 3 * np.cos(2 * t))

    t, later = np.linspace(-2, 6, 30), np.array([-9.0, 9.0])
    model, let = "y = if(t < 0, c, sum(a[k]*wave(k), k=0..n))", "wave(k) = cos(k*t)"
    fit = gdcli.fit({"t": t, "y": curve(t)}, model, let=let, fix={"n": 2, "a[0]": 1})
    assert fit.solution == pytest.approx({"c": 5, "a[1]": 2, "a[2]": 3})
    predicted = gdcli.predict(json.loads(json.dumps(fit.to_dict())), {"t": later})
    assert predicted.columns["prediction"] == pytest.approx(curve(later))
