"""The guard, the verdict and the advice."""

import math

import pytest

import gdcli

CUBIC = "x**3-2*x**2+6"


@pytest.mark.parametrize(
    ("formula", "lr", "x0", "status", "word"),
    [
        ("x^2", 0.9, 1, "converged", "overshot"),
        ("x^4", 0.1, 0, "converged", "flat"),
        ("x^2+100y^2", {"x": 0.4, "y": 0.004}, 1, "converged", "smooth"),
        ("50x^2", 0.1, 1, "diverged", "rate is too large"),
        (CUBIC, 0.1, -1, "diverged", "no floor"),
        ("x^2", 1, 1, "oscillating", "overshoots"),
        ("abs(x)", 0.3, 1, "oscillating", "overshoots"),
        (CUBIC, 0.1, 0, "not_a_minimum", "maximum"),
        ("x^2+(y^2-1)^2", 0.1, {"x": 1, "y": 0}, "not_a_minimum", "saddle"),
        ("(y-x^2)*(y-2x^2)", 0.1, 0, "not_a_minimum", "saddle"),
        ("(y-x^2)^2-x^6", 0.1, 0, "not_a_minimum", "saddle"),
        ("max(0,1-w)^2", 0.1, 0, "converged", "flat"),
        ("(x-3)^1000", 0.1, 2.6, "not_a_minimum", "plateau"),
        ("x^3", 0.1, 0, "not_a_minimum", "inflection"),
        ("-exp(-x^2)", 0.1, 40, "not_a_minimum", "plateau"),
        ("1e-12*(x-5)^2", 0.1, 0, "max_iter", "short of"),
        ("1e-20*(x-5)^2", 0.1, 1, "stalled", "still falls"),
        ("x-log(x)", 10, 5, "undefined", "log(-3)"),
    ],
)
def test_fixed_rate(formula, lr, x0, status, word):
    result = gdcli.minimize(formula, lr=lr, x0=x0)
    assert result.status == status
    assert word in result.message
    if status in ("diverged", "oscillating", "undefined"):
        assert result.cycle < 12


@pytest.mark.parametrize(
    ("formula", "options", "value", "word"),
    [
        ("cos(x)", {"x0": 0}, -1, "smooth"),
        ("x^2+(y^2-1)^2", {"x0": {"x": 1, "y": 0}}, 0, "smooth"),
        ("x-log(x)", {"x0": 5}, 1, "smooth"),
        ("(x-1e-9)^2*1e18+(y-1e9)^2*1e-18", {"x0": 1}, 0, "smooth"),
        ("abs(x-1)+x^2/4", {"x0": 3}, 0.25, "kink"),
        ("max(x+y, x-y, 1-x)", {"x0": 3}, 0.5, "kink"),
        ("x+y+10abs(x^2+y^2-1)", {}, -(2**0.5), "kink"),
        ("x+y+10abs(x^2+y^2-1)", {"x0": 1}, -(2**0.5), "kink"),
        ("x+y+10abs(x^2+y^2-1)", {"x0": {"x": 1, "y": 0}}, -(2**0.5), "kink"),
        ("x*y+10abs(x^2+y^2-1)", {}, -0.5, "kink"),
        ("x+y+1000max(0,1-x^2-y^2)", {"x0": 1, "bounds": {"x": (0, 2), "y": (0, 2)}}, 1, "bound"),
        ("x*y", {"bounds": {"x": (0, 1), "y": (0, 1)}}, 0, "bound"),
        ("x^3-3x", {}, -2, "to the left"),
        ("x^2+y^2+(xy-1)^2", {}, 0, "not x*y"),
        ("(x+y-1)^2", {"x0": 3}, 0, "as good"),
        ("(x-3)^2+(y+1)^2", {"x0": 1, "bounds": {"x": (0, 2), "y": (0, None)}}, 2, "bound"),
        ("x*(1-x)", {"x0": 0, "maximize": True}, 0.25, "maximum"),
        ("x-log(x-100)", {}, 101, "smooth"),
        (CUBIC, {}, 130 / 27, "to the left"),
    ],
)
def test_auto_finds_the_minimum(formula, options, value, word):
    result = gdcli.minimize(formula, **options)
    assert (result.status, result.value) == ("converged", pytest.approx(value, abs=1e-13))
    assert word in result.message


@pytest.mark.parametrize("formula", ["x+y^2", "exp(-x)", "log(x)", "1/x", "x*y", "-1/x^2", "x^3"])
def test_auto_finds_none_where_there_is_none(formula):
    assert gdcli.minimize(formula, x0=1).exit_code == 3


@pytest.mark.parametrize(
    ("formula", "word"),
    [
        ("log(abs(x-1))", "pole"),
        ("20log10(abs(1-w^2))", "pole"),
        ("log(abs(x))", "pole"),
        ("1/(x-2)+y^2", "pole"),
        ("log(x^2+y^2)", "pole"),
        ("tan(x)", "pole"),
    ],
)
def test_pole_is_no_kink(formula, word):
    result = gdcli.minimize(formula)
    assert (result.exit_code, word in result.message) == (3, True)


@pytest.mark.parametrize("formula", ["sqrt(abs(x-0.3))", "abs(x^2-2)^(1/3)", "x^4-4x^3+6x^2-4x+1"])
def test_cusp_or_cancelling_minimum_is_still_one(formula):
    assert gdcli.minimize(formula, x0=2).converged


def test_cancellation_is_no_minimum():
    result = gdcli.minimize("(exp(x)-1-x)/x^2+abs(x)")
    assert (result.status, "rounding" in result.message.lower()) == ("stalled", True)


def test_minimum_at_zero_does_not_take_thousands_of_cycles():
    result = gdcli.minimize("x^2", lr=0.1, x0=1)
    assert result.converged
    assert result.cycle < 200


def test_saddle_is_named_promptly_unless_the_run_can_still_leave_it():
    assert gdcli.minimize("x^2+(y^2-1)^2", lr=0.1, x0={"x": 1, "y": 0}).cycle < 200
    assert gdcli.minimize("x^2+(y^2-1)^2", lr=0.1, x0={"x": 1, "y": 1e-60}).converged


def test_failure_reports_the_best_point_seen():
    assert gdcli.minimize("x-log(x)", lr=10, x0=5).value == 5 - math.log(5)


def test_rates_come_from_the_curvature():
    advice = gdcli.minimize("50x^2", lr=0.1, x0=1).advice
    assert (advice["stable_below"], advice["best_lr"]) == (0.02, 0.01)
    assert gdcli.minimize("x^4-3x^2+x", lr=0.1, x0=3).advice["stable_below"] == pytest.approx(
        2 / 102
    )
    assert "best_lr" not in gdcli.minimize("(x-1)^4", lr=0.1, x0=2, max_iter=99).advice


@pytest.mark.parametrize(
    "line",
    [
        "'50x^2+y^2' --lr 0.1 --x0 1",
        "'x-log(x)' --lr 10 --x0 5",
        "'-x^2+x^4' --lr 0.1 --x0 0",
        "'(x-1)^2' --lr 0.1 --x0 0 --max-iter 3",
        "'abs(x-1)' --method adam --lr 0.3 --x0 3 --bounds x=-5:",
        "'-(x-1)^2' --maximize --lr 2 --x0 0",
    ],
)
def test_advised_command_converges(cli, line):
    command = cli(f"minimize {line} --json").json["advice"]["command"]
    assert cli(command.removeprefix("gdcli") + " --json").json["status"] == "converged"


def test_loose_precision_far_from_the_minimum_is_no_success():
    assert gdcli.minimize("(x-100)^2", lr=1e-6, x0=0, precision=1e-3).status == "stalled"
    assert gdcli.minimize("(x-100)^2", lr=0.1, x0=0, precision=1e-3).status == "converged"
