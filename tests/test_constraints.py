"""Constrained minimization. Expected values are worked out by hand or are published ones."""

import math
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx
from scipy.optimize import brentq, isotonic_regression, linear_sum_assignment, linprog

import gdcli

POSITIVE = {"bounds": [0, None]}
PLAN = ["x <= 4", "2y <= 12", "3x+2y <= 18"]
DISC_AND_LINE = ["x^2+y^2 <= 1", "x+y >= 3"]


def solved(formula, *constraints, **options):
    result = gdcli.minimize(formula, subject_to=constraints, **options)
    assert result.status == "converged", result.message
    return result


def point(result):
    return list(result.solution.values())


def prices(result):
    return [entry["multiplier"] for entry in result.constraints]


def test_an_equality_and_its_shadow_price(cli):
    result = cli(
        "minimize '2pi r^2+2pi r h' --subject-to 'pi r^2 h = V' --fix V=330 --bounds 0: --json"
    ).json
    radius = (330 / 2 / math.pi) ** (1 / 3)
    assert result["solution"] == approx({"h": 2 * radius, "r": radius}, rel=1e-13)
    assert result["constraints"] == [
        {"constraint": "pi r^2 h = V", "slack": 0, "active": True, "multiplier": approx(2 / radius)}
    ]


def test_a_linear_programme_ends_on_its_vertex():
    result = solved("3x+5y", *PLAN, maximize=True, **POSITIVE)
    assert [*point(result), result.value] == approx([2, 6, 36], rel=1e-15)
    assert prices(result) == approx([0, 1.5, 1])
    assert [entry["active"] for entry in result.constraints] == [False, True, True]
    assert result.constraints[0]["slack"] == approx(2)


@pytest.mark.parametrize(
    ("constraint", "price"), [("x >= 3", 6), ("3 <= x", -6), ("2x = 6", 3), ("-x ≤ -3", -6)]
)
def test_a_price_is_the_change_for_a_rise_of_the_right_side(constraint, price):
    assert prices(solved("x^2", constraint)) == approx([price])


def test_a_chain_and_a_family_list_their_rows():
    chain, family = solved(
        "sum((x[i]-(-1)^i*i)^2, i=1..4)", "-9 <= x[4] <= 3", "x[i] <= x[i+1] for i=1..3"
    ).constraints
    assert [row["multiplier"] for row in chain["rows"]] == approx([0, -2])
    assert [row["constraint"] for row in family["rows"] if row["active"]] == ["x[2] <= x[3]"]
    assert family["multiplier"] == approx(-5)


def test_the_report_lists_the_constraints(cli):
    limits = " ".join(f"--subject-to '{text}'" for text in PLAN)
    text = cli(f"minimize 3x+5y --maximize {limits} --bounds 0:").text
    assert "x <= 4 2 no 0 2y <= 12 0 yes 1.5 3x+2y <= 18 0 yes 1" in text


@pytest.mark.parametrize(
    ("formula", "constraints", "options", "value"),
    [
        pytest.param("x", ["x^2+y^2 = 1"], {"x0": {"x": 1, "y": 0}}, -1, id="from the maximum"),
        pytest.param("x", ["x^2+y^2 = 1"], {"x0": 0}, -1, id="from where the row is level"),
        pytest.param("-x*y*z", ["x+y+z <= 3"], {"x0": 0, **POSITIVE}, -1, id="from a flat corner"),
        pytest.param("x^2+y^2", ["x+y = 2", "3x+3y = 6"], {}, 2, id="redundant"),
        pytest.param("x^2+2y^2", ["x+y <= 2", "x+y >= 2"], {}, 8 / 3, id="no interior"),
        pytest.param("(x-2)^2+y^2", ["y <= (1-x)^3"], {"x0": 0, **POSITIVE}, 1, id="cusp"),
        pytest.param("(x-2)^2+y^2", ["y <= (1-x)^3"], POSITIVE, 1, id="cusp, from outside"),
        pytest.param("(x-1)^2+(y-1)^2", ["x*y = 0"], {"x0": 1, **POSITIVE}, 1, id="complementary"),
        pytest.param("x^4+y^4", ["x = 2y"], {"x0": 3}, 0, id="flat, at 0"),
        pytest.param("x+y", ["x+y >= 1"], {"x0": 3, **POSITIVE}, 1, id="a whole edge"),
        pytest.param("x*y+1", ["y = x^2", "x >= -2"], {"x0": 1}, -7, id="past an inflection"),
        pytest.param("-sqrt(x)-sqrt(y)", ["x+4y <= 5"], {}, -2.5, id="undefined nearby"),
        pytest.param("x", ["sqrt(x-5) >= 1"], {}, 6, id="a row undefined at the start"),
        pytest.param("sqrt(x)+(y-1)^2", ["x >= 0", "y <= 3"], {}, 0, id="infinite slope"),
        pytest.param("x^2+3y^2", ["x+y >= 3"], {"bounds": {"x": (1, 1)}}, 13, id="equal bounds"),
        pytest.param(
            "x",
            ["x^2-y = 1", "x-z = 0.5", "y >= 0", "z >= 0"],
            {"x0": {"x": -2, "y": 1, "z": 1}},
            1,
            id="Wächter and Biegler's trap",
        ),
        pytest.param(
            "(x-2e-9)^2*1e18+(y-3e6)^2/1e12", ["1e-12*(1e9*x+y/1e6) <= 3e-12"], {}, 2, id="units"
        ),
    ],
)
def test_awkward_problems_are_solved(formula, constraints, options, value):
    assert solved(formula, *constraints, **options).value == approx(value, abs=1e-10)


@pytest.mark.parametrize("unit", [1e-9, 1, 3e7])
def test_a_minimum_at_zero_is_exactly_there(unit):
    """Problem 17 of Hock and Schittkowski, where a row is active with no force."""
    result = solved(
        "100(y/u-x^2)^2+(1-x)^2",
        *("(y/u)^2 >= x", "x^2 >= y/u"),
        fix={"u": unit},
        bounds={"x": (-0.5, 0.5), "y": (None, unit)},
        x0={"x": -0.5, "y": unit},
    )
    assert point(result) == [0, 0]


def test_a_constant_objective_solves_equations():
    result = solved("0", "x^2+y^2 = 25", "x*y = 12", x0={"x": 5, "y": 1})
    assert point(result) == approx([4, 3], rel=1e-14)


@pytest.mark.parametrize(
    ("formula", "constraints"),
    [
        ("y", ["x*y = 1", "x >= 0"]),
        ("y+5", ["y >= exp(-x)"]),
        ("1+exp(-x)+y^2", ["x >= y"]),
        ("x/sqrt(1+x^2)+y^2", ["x+y <= 0"]),
        ("exp(-x)+abs(y)", ["x >= y"]),
    ],
)
def test_an_asymptote_along_a_constraint_is_no_minimum(formula, constraints):
    result = gdcli.minimize(formula, subject_to=constraints, x0=1, max_iter=2000)
    assert result.status in ("not_a_minimum", "stalled")


@pytest.mark.parametrize(
    ("formula", "constraint"),
    [
        ("-x-y", "x-y = 0"),
        ("-x", "y = x^2"),
        ("-log(x)", "y >= x"),
        ("x*y+1", "y = x^2"),
        ("log(x)+y^2", "x+y = 1"),
        ("-abs(x)", "x+y = 1"),
    ],
)
def test_no_floor_is_diverged(formula, constraint):
    assert gdcli.minimize(formula, subject_to=constraint, x0=0.5).status == "diverged"


def test_a_convex_conflict_is_certain(cli):
    limits = " ".join(f"--subject-to '{text}'" for text in [*DISC_AND_LINE, "x <= 70"])
    output = cli(f"minimize x^2+y^2 {limits} --json")
    assert (output.code, output.json["status"]) == (3, "infeasible")
    assert "certain. In conflict: x^2+y^2 <= 1, x+y >= 3. " in output.json["message"]
    x, y = output.json["solution"].values()
    assert x == approx(y) and math.sqrt(0.5) < x < 1.5
    assert [entry["slack"] < 0 for entry in output.json["constraints"]] == [True, True, False]


def test_bounds_take_part_in_a_conflict():
    result = gdcli.minimize("x", subject_to="x+y >= 3", bounds=[0, 1])
    assert "x+y >= 3, x <= 1, y <= 1" in result.message
    assert point(result) == [1, 1]


@pytest.mark.parametrize(
    "constraints", [["x+y <= 1", "x+y >= 3"], ["x+y = 1", "x+y = 1.000001"], ["x^2+y^2 = -1"]]
)
def test_a_fall_without_limit_does_not_hide_a_conflict(constraints):
    assert gdcli.minimize("x", subject_to=constraints).status == "infeasible"


@pytest.mark.parametrize("constraints", [["sin(x)+cos(y) = 3"], ["x*y = 1", "y = 0"]])
def test_other_conflicts_are_only_local(constraints):
    result = gdcli.minimize("x^2+y^2", subject_to=constraints, x0=1)
    assert result.status == "infeasible" and "only local" in result.message


@pytest.mark.parametrize(
    ("formula", "constraint", "expected", "price"),
    [
        ("abs(x-3)+abs(y-1)", "x+2y = 1", [3, -1], -0.5),
        ("(x-2)^2+(y-0.5)^2", "abs(x)+abs(y) <= 1", [1, 0], -2),
        ("max(x,y)", "x+3y >= 8", [2, 2], 0.25),
        ("abs(y-x^2)+x^3/10+1", "x >= -1", [-1, 1], 0.3),
    ],
)
def test_kinks(formula, constraint, expected, price):
    result = solved(formula, constraint, x0=1)
    assert point(result) == approx(expected, abs=1e-11)
    assert prices(result) == approx([price], rel=1e-6)


def test_global_search_respects_constraints():
    """Problem g08 of Runarsson and Yao (2000)."""
    result = solved(
        "sin(2pi x)^3*sin(2pi y)/(x^3*(x+y))",
        *("x^2-y+1 <= 0", "1-x+(y-4)^2 <= 0"),
        bounds=[0, 10],
        maximize=True,
        global_search=True,
    )
    assert result.value == approx(0.0958250414)


def test_equal_minima_along_a_constraint_stay_apart():
    result = solved("x*y", "x^2+y^2 = 2", bounds=[-2, 2], global_search=True)
    assert sorted(minimum["solution"]["x"] for minimum in result.minima) == approx([-1, 1])


def test_a_rate_gives_projected_gradient_descent():
    result = solved("(x-2)^2+(y-2)^2", "x^2+y^2 <= 2", lr=0.1, x0={"x": 0, "y": -1}, rows="all")
    x = np.array([0.0, -1.0])
    for row in result.trace:
        x = x - 0.1 * 2 * (x - 2)
        x = x * min(1, math.sqrt(2 / (x @ x)))
        assert list(row["solution"].values()) == approx(x, abs=1e-12)
    assert (result.method, point(result)) == ("gd", approx([1, 1]))


@pytest.mark.parametrize(
    ("command", "status"),
    [
        ("x^2+y^2 --subject-to 'x^2+y^2 <= 4' --lr 1.5 --x0 1", "oscillating"),
        ("x --subject-to 'x^2+y^2 = 1' --lr 0.3 --x0 x=1,y=0", "not_a_minimum"),
        ("x^2+3y^2 --subject-to 'x+y >= 1' --max-iter 2", "max_iter"),
    ],
)
def test_advice_keeps_the_constraints_and_works(cli, command, status):
    result = cli(f"minimize {command} --json").json
    assert result["status"] == status
    advice = result["advice"]["command"]
    assert "--subject-to" in advice
    assert cli(advice.removeprefix("gdcli ")).code == 0


@pytest.mark.parametrize("option", ["--method adam", "--method lbfgs", "--method spsa"])
def test_a_method_that_would_ignore_constraints_is_refused(refusal, option):
    assert "cannot follow --subject-to" in refusal(f"minimize x^2 --subject-to x>=1 {option}")


@pytest.mark.parametrize(
    ("arguments", "spared"),
    [
        ("'x^2', x0=1", "numpy"),
        ("'x^2', x0=1", "constrained"),
        ("'x^2', subject_to='x>=1'", "scipy"),
    ],
)
def test_a_run_imports_only_what_it_needs(arguments, spared):
    run = f"import sys, gdcli; gdcli.minimize({arguments}); print(*sys.modules)"
    done = subprocess.run([sys.executable, "-c", run], capture_output=True, text=True, check=True)
    assert spared not in done.stdout


def test_a_long_family_matches_isotonic_regression():
    result = solved(
        "sum((x[i]-sin(i)-i/500)^2, i=1..n)", "x[i] <= x[i+1] for i=1..n-1", fix={"n": 2000}
    )
    steps = np.arange(1, 2001)
    assert point(result) == approx(isotonic_regression(np.sin(steps) + steps / 500).x, abs=1e-11)


def test_a_dense_row_gives_the_softmax():
    result = solved(
        "sum(x[i]*log(x[i])-x[i]*sin(i), i=1..3000)", "sum(x[i], i=1..3000) = 1", **POSITIVE
    )
    weights = np.exp(np.sin(np.arange(1, 3001)))
    assert point(result) == approx(weights / weights.sum(), rel=1e-10)


def test_a_long_linear_conflict_is_certain():
    rising = ["x[i] <= x[i+1] for i=1..99", "x[1] >= x[100]+1"]
    result = gdcli.minimize("sum((x[i]-sin(i))^2, i=1..100)", subject_to=rising)
    assert result.status == "infeasible" and "is certain" in result.message


def test_a_variable_that_is_free_to_move_makes_no_strict_minimum():
    result = solved("sum(x[i]^2, i=1..3)", "x[i] <= x[i+1] for i=1..3")
    assert "Other points are as good" in result.message


def test_an_assignment_ends_on_its_degenerate_vertex():
    result = solved(
        "sum(sum(x[i,j]*sin(i*j+i), j=1..18), i=1..18)",
        *("sum(x[i,j], j=1..18) = 1 for i=1..18", "sum(x[i,j], i=1..18) = 1 for j=1..18"),
        **POSITIVE,
    )
    i, j = np.indices((18, 18)) + 1
    costs = np.sin(i * j + i)
    assert result.value == approx(costs[linear_sum_assignment(costs)].sum(), rel=1e-12)


def test_a_chain_hangs_as_a_catenary_though_its_links_start_with_no_length():
    result = solved(
        "sum(y[i], i=1..99)/100",
        "(x[i+1]-x[i])^2+(y[i+1]-y[i])^2 = 0.02^2 for i=0..99",
        fix={"x[0]": 0, "y[0]": 0, "x[100]": 1, "y[100]": 0},
    )
    a = brentq(lambda a: a * math.sinh(0.5 / a) - 1, 0.1, 1)
    assert result.solution["y[50]"] == approx(a - a * math.cosh(0.5 / a), rel=1e-3)


def test_a_large_saddle_is_left_without_constraints():
    result = solved("sum((x[i]^2-1)^2, i=1..5000)", x0=0)
    assert np.abs(point(result)) == approx(1)


def test_a_large_symmetric_start_is_left():
    """Maurer and Mittelmann's buckling beam, which is level when it is straight."""
    result = solved(
        "sum(u[i]^2+350cos(t[i]), i=0..n)/n-(u[0]^2+u[n]^2+700)/(2n)",
        "x[i+1]-x[i] = (sin(t[i+1])+sin(t[i]))/(2n) for i=0..n-1",
        "t[i+1]-t[i] = (u[i+1]+u[i])/(2n) for i=0..n-1",
        *("x[0] = 0", "x[n] = 0", "t[0] = 0", "t[n] = 0"),
        fix={"n": 200},
        bounds={"t": (-1, 1), "x": (-0.05, 0.05)},
        x0=0,
    )
    assert result.value == approx(344.876, abs=0.002)


decades = st.integers(-12, 12).map(lambda power: 10.0**power)


@settings(max_examples=15)
@given(st.lists(decades, min_size=7, max_size=7))
def test_no_unit_changes_the_answer(units):
    """Problem 71 of Hock and Schittkowski."""
    *sizes, cost, first, second = units
    a, b, c, d = (f"({name}/{size})" for name, size in zip("abcd", sizes, strict=True))
    result = solved(
        f"{cost}*({a}*{d}*({a}+{b}+{c})+{c})",
        f"{first}*{a}*{b}*{c}*{d} >= {25 * first}",
        f"{second}*({a}^2+{b}^2+{c}^2+{d}^2) = {40 * second}",
        x0={name: size * at for name, size, at in zip("abcd", sizes, (1, 5, 5, 1), strict=True)},
        bounds={name: (size, 5 * size) for name, size in zip("abcd", sizes, strict=True)},
    )
    assert result.value / cost == approx(17.0140173, rel=1e-8)


rows = st.lists(st.integers(-3, 3), min_size=3, max_size=3).filter(any)


@settings(max_examples=20)
@given(rows, st.lists(st.tuples(rows, st.integers(-4, 4)), min_size=1, max_size=5))
def test_linear_programmes_agree_with_highs(costs, limits):
    def form(row):
        return "+".join(f"({weight})*{name}" for weight, name in zip(row, "xyz", strict=True))

    texts = [f"{form(row)} <= {limit}" for row, limit in limits]
    result = gdcli.minimize(form(costs), subject_to=texts, x0=1, **POSITIVE)
    peer = linprog(costs, *zip(*limits, strict=True), options={"presolve": False})
    assert result.status == {0: "converged", 2: "infeasible", 3: "diverged"}[peer.status]
    if peer.success:
        assert result.value == approx(peer.fun, abs=1e-11)


@settings(max_examples=20)
@given(st.lists(st.integers(-5, 5), min_size=6, max_size=6), st.sampled_from([0, 1]))
def test_a_quadratic_form_on_the_sphere_gives_its_least_eigenvalue(entries, start):
    matrix = np.zeros((3, 3))
    matrix[np.triu_indices(3)] = entries
    form = "({})x^2+({})x*y+({})x*z+({})y^2+({})y*z+({})z^2".format(*entries)
    result = solved(form, "x^2+y^2+z^2 = 1", x0={"x": 1, "y": start, "z": start})
    least = np.linalg.eigvalsh(matrix + matrix.T)[0] / 2
    assert [result.value, *prices(result)] == approx([least, least], abs=1e-10)


@pytest.mark.parametrize("formula", ["(x-1)^2.5+(x-1)+3u^1.5+1000", "(x-1)^3.5+2x+5u^1.5"])
def test_a_search_that_jams_on_the_edge_of_the_domain_is_not_infeasible(formula):
    # Each term rises from the edge of its domain, and y is free to meet the constraint.
    result = gdcli.minimize(formula, subject_to=["u = y-x-1"])
    assert result.converged
    assert result.solution == approx({"u": 0, "x": 1, "y": 2}, abs=1e-7)
