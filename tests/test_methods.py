"""Each update rule against its published formula, and the comparisons of them."""

import math
from itertools import pairwise

import numpy as np
import pytest

import gdcli

BOWL, START = "x^2+x*y+3y^2", {"x": 2, "y": -1.5}
HESSIAN = np.array([[2.0, 1], [1, 6]])
RULES = ["gd", "momentum", "nesterov", "adagrad", "rmsprop", "adam"]
SEARCHES = ["steepest", "cg", "lbfgs", "newton"]


def path(method, steps, formula=BOWL, **options):
    result = gdcli.minimize(formula, x0=START, method=method, max_iter=steps, rows="all", **options)
    return np.array([list(p.values()) for p in (START, *(r["solution"] for r in result.trace))])


def faded(terms, factor):
    """The sum of the terms, each scaled by the factor once for every later one."""
    return sum(factor**age * term for age, term in enumerate(reversed(terms)))


# Each rule's step over the rate, in closed form, from all gradients so far.
CLOSED_FORMS = {
    "gd": lambda g: g[-1],
    "momentum": lambda g: faded(g, 0.9),
    "nesterov": lambda g: g[-1] + 0.9 * faded(g, 0.9),
    "adagrad": lambda g: g[-1] / (np.sqrt(faded(g**2, 1)) + 1e-10),
    "rmsprop": lambda g: g[-1] / (np.sqrt(0.01 * faded(g**2, 0.99)) + 1e-8),
    "adam": lambda g: (
        (faded(g, 0.9) / faded(g**0, 0.9))
        / (np.sqrt(faded(g**2, 0.999) / faded(g**0, 0.999)) + 1e-8)
    ),
}


@pytest.mark.parametrize("method", RULES)
def test_update_rule(method):
    points = path(method, 6, lr=0.05)
    steps = [-0.05 * CLOSED_FORMS[method](points[: k + 1] @ HESSIAN) for k in range(6)]
    np.testing.assert_allclose(np.diff(points, axis=0), steps, rtol=1e-11)


def test_constants_are_options():
    points = path("momentum", 5, lr=0.05, momentum=0)
    np.testing.assert_allclose(np.diff(points, axis=0), -0.05 * points[:-1] @ HESSIAN)
    signs = np.diff(path("adam", 3, lr=0.05, beta1=0, beta2=0, eps=1e-30), axis=0)
    np.testing.assert_allclose(abs(signs), 0.05)


def test_steepest_takes_cauchys_step_at_right_angles():
    points = path("steepest", 5)
    g = points[0] @ HESSIAN
    np.testing.assert_allclose(points[1], points[0] - g @ g / (g @ HESSIAN @ g) * g, rtol=1e-9)
    for a, b in pairwise(np.diff(points, axis=0)):
        assert abs(a @ b) < 1e-8 * math.hypot(*a) * math.hypot(*b)


def test_cg_steps_are_conjugate_and_finish_a_bowl_in_two():
    points = path("cg", 2)
    a, b = np.diff(points, axis=0)
    assert a @ HESSIAN @ b == pytest.approx(0, abs=1e-3)
    np.testing.assert_allclose(points[2], 0, atol=1e-3)


def test_lbfgs_follows_the_bfgs_update():
    first, second, third = path("lbfgs", 2)
    s = second - first
    y = s @ HESSIAN
    turn = np.eye(2) - np.outer(s, y) / (s @ y)
    inverse = turn @ turn.T * (s @ y) / (y @ y) + np.outer(s, s) / (s @ y)
    shares = (third - second) / (-inverse @ HESSIAN @ second)
    assert shares[0] == pytest.approx(shares[1])


def test_newton_finishes_a_bowl_in_one():
    np.testing.assert_allclose(path("newton", 1)[1], 0, atol=1e-14)


def test_backtracking_meets_armijos_condition():
    for a, b in pairwise(path("gd", 6)):
        assert (a @ HESSIAN @ a - b @ HESSIAN @ b) / 2 >= 0.3 * (a @ HESSIAN) @ (a - b) > 0


def test_hot_cold_keeps_the_better_side():
    assert path("hot-cold", 2, "x^2+y^2", lr=0.5).tolist() == [[2, -1.5], [1.5, -1], [1, -0.5]]


@pytest.mark.parametrize(
    ("schedule", "shares"),
    [
        ("inverse", [1, 1 / 1.5, 1 / 2]),
        ("sqrt", [1, 1.5**-0.5, 2**-0.5]),
        ("exponential", [1, 0.5, 0.25]),
        ("cosine", [1, 0.75, 0.25]),
    ],
)
def test_schedule(schedule, shares):
    decay = None if schedule == "cosine" else 0.5
    trace = gdcli.minimize("x^2", lr=0.1, x0=1, max_iter=3, schedule=schedule, decay=decay).trace
    assert [row["rate"] / 0.1 for row in trace] == pytest.approx(shares)


@pytest.mark.parametrize("method", RULES + SEARCHES)
def test_converges_with_no_rate(method):
    result = gdcli.minimize("x**3-2*x**2+6", x0=3, method=method)
    assert (result.status, result.solution["x"]) == ("converged", pytest.approx(4 / 3, rel=1e-9))
    assert ("chose" in result.message) == (method in RULES[1:])


@pytest.mark.parametrize("method", RULES + SEARCHES)
def test_respects_bounds(method):
    result = gdcli.minimize(BOWL, x0=2, method=method, bounds={"x": (1, 3)}, rows="all")
    assert result.converged
    assert result.solution == pytest.approx({"x": 1, "y": -1 / 6})
    assert all(1 <= row["solution"]["x"] <= 3 for row in result.trace)


def test_guard_lets_momentum_swing():
    assert gdcli.minimize("x^2", x0=1, method="momentum", lr=1.8).converged


def test_comparison_lists_every_run(cli):
    result = cli("minimize 'x^2' --x0 1 --lr 0.1 --lr 0.5 --lr 2 --json").json
    assert [run["status"] for run in result["runs"]] == ["converged", "converged", "diverged"]
    assert result["lr"] == 0.5


def test_sweep_finds_the_best_rate():
    result = gdcli.minimize("3(x-1)^2", x0=0, sweep=True)
    assert result.lr == pytest.approx(1 / 6, rel=0.15)
    assert {run.pace for run in result.runs} == {"slow", "fastest", "overshooting", "divergent"}


def test_global_search_lists_distinct_minima():
    bounds = {"x": (-5, 5), "y": (-5, 5)}
    result = gdcli.minimize("(x^2+y-11)^2+(x+y^2-7)^2", bounds=bounds, global_search=True)
    assert sorted(round(m["solution"]["x"], 3) for m in result.minima) == [-3.779, -2.805, 3, 3.584]
    assert "global minimum, proved" in result.message


@pytest.mark.parametrize("seed", range(3))
def test_global_search_among_thousands_of_basins(seed):
    formula = "+".join(f"(x{i}-0.7)^2+10-10cos(2 pi (x{i}-0.7))" for i in range(5))
    bounds = {f"x{i}": (-5, 5) for i in range(5)}
    result = gdcli.minimize(formula, bounds=bounds, global_search=True, seed=seed)
    assert (result.status, result.value) == ("converged", pytest.approx(0, abs=1e-12))


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--lr 0,1", "comma"),
        ("--lr nan", "--lr"),
        ("--lr -1", "above 0"),
        ("--x0 z=1", "'z'"),
        ("--bounds x=2:1", "below"),
        ("--bounds x=1:0", "below the upper"),
        ("--method lbfgs --lr 0.1", "no effect"),
        ("--method adam --momentum 0.5", "no effect"),
        ("--method adma", "adam?"),
        ("--method lm", "rows of data"),
        ("--global", "--bounds"),
    ],
)
def test_bad_option(refusal, options, cause):
    assert cause in refusal(f"minimize x^2 {options}")
