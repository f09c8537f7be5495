"""Formulas of thousands of terms, and descents that would take as many cycles."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.optimize import linprog

import gdcli
from gdcli.formula import codegen, compiled, pieces
from gdcli.formula.families.layout import lay_out
from gdcli.formula.families.rolling import rolled
from gdcli.formula.intervals.interval import Interval, number
from gdcli.formula.intervals.primitives import INTERVALS
from gdcli.formula.program import read_formula, read_program
from gdcli.formula.statements import Expression
from gdcli.objectives.formula import FormulaObjective
from gdcli.objectives.indexed import IndexedObjective

TERMS = ["{c}*({a}-{b})^2", "exp({a}/{c})", "{a}*{b}^{c}", "{c}", "{a}", "sin({a}*mean)"]
TERMS += ["if({a}<{b}, {c}, {a}^2)", "abs({a}-{c})", "(mean-{a}+{c})^2", "2^{a}", "{c}^{a}"]
MEAN = "(" + "+".join(f"x{i}" for i in range(20)) + ")/20"


@settings(max_examples=settings().max_examples // 5)
@given(
    shapes=st.lists(st.sampled_from(TERMS), min_size=1, max_size=4),
    outer=st.sampled_from(["{}", "-({})/2", "cos(({})/99)*x0"]),
    rng=st.randoms(use_true_random=True),
)
def test_rolling_changes_no_value_or_derivative(shapes, outer, rng):
    def term(shape):
        a, b = (f"x{i}" for i in rng.sample(range(20), 2))
        return rng.choice("+-") + shape.format(a=a, b=b, c=rng.randint(1, 4))

    text = "mean" + "".join(map(term, [*rng.choices(shapes, k=40), *rng.sample(TERMS, 3)]))
    flat = read_formula(outer.format(text), let=[f"mean = {MEAN}"])
    top, variables = rolled(Expression(flat.graph, flat.root), flat.variables)
    ours, theirs = IndexedObjective(lay_out([top], variables)), FormulaObjective(flat)
    x = np.array([rng.uniform(0.5, 2) for _ in range(20)])
    for derived in (lambda f: np.append(*f.evaluate(x)), lambda f: f.hessian(x)):
        assert derived(ours) == pytest.approx(derived(theirs), rel=1e-9, abs=1e-9)


def test_a_long_chain_has_the_solution_of_its_linear_system():
    size = 1_100
    own = [f"{1 + i % 3}(x{i}-{i % 7})^2" for i in range(size)]
    result = gdcli.minimize("+".join(own + [f"(x{i}-x{i + 1})^2" for i in range(size - 1)]))
    weights, differences = 1 + np.arange(size) % 3, np.diff(np.eye(size), axis=0)
    matrix = np.diag(weights) + differences.T @ differences
    expected = np.linalg.solve(matrix, weights * (np.arange(size) % 7))
    assert result.converged and [*result.solution.values()] == pytest.approx(expected)


def test_code_in_pieces_gives_the_same(monkeypatch):
    monkeypatch.setattr(codegen, "_MOST_AT_ONCE", 10)
    monkeypatch.setattr(codegen, "_LINES", 3)
    gradient = read_formula("^".join(["x"] * 201) + "+0.1*y^2").gradient
    # The infinite tower of √2 is 2, and its slope is y²/(x(1 - y log x)).
    slope = 4 / 2**0.5 / (1 - np.log(2))
    assert gradient(2**0.5, 3.0) == pytest.approx((2.9, slope, 0.6))
    boxed = gradient.bind(INTERVALS, number)(Interval(1.0, 1.0), Interval(3.0, 3.0))
    assert [part.low for part in boxed] == pytest.approx([1.9, 1, 0.6])


@pytest.mark.parametrize("step", ["sin({})*y+{}/x", "({})^2/9-sqrt(x+{})", "hypot({}, {}y)^(1/3)"])
def test_pieces_that_share_their_code_give_what_the_whole_does(step, monkeypatch):
    text = "x"
    for level in range(60):
        text = step.format(text, 0.3 + level / 70)
    whole = read_formula(f"{text}+x*y")
    functions = [whole.value, whole.gradient, whole.hessian_product, whole.rounding]
    monkeypatch.setattr(compiled, "_LONG", 0)
    monkeypatch.setattr(pieces, "_STEPS", 12)
    monkeypatch.setattr(pieces, "_SHARING", 1)
    cut = read_formula(f"{text}+x*y")
    assert type(cut.gradient) is not type(whole.gradient)
    x, y = np.array([1.3, 2.0]), 0.7
    for ours, theirs in zip((cut.value, cut.gradient), functions, strict=False):
        assert np.array(ours.on_arrays(x, y)) == pytest.approx(np.array(theirs.on_arrays(x, y)))
    assert cut.hessian_product(1.3, y, 2.0, -1.0) == pytest.approx(functions[2](1.3, y, 2.0, -1.0))
    assert 0.99 < cut.rounding(1.3, y)[0] / functions[3](1.3, y)[0] < 4
    box = cut.gradient.bind(INTERVALS, number)(number("1.3"), number("0.7"))
    assert [float(part.low) for part in box] == pytest.approx(functions[1](1.3, y))


def test_a_restricted_sum_agrees_with_the_whole():
    text = "sum((x[i+1]-x[i]^2)^2, i=1..9)*x[3]+cos(sum(x[i]/i, i=6..10))+prod(x[i], i=1..3)"
    whole, x = IndexedObjective(read_program(text).objective), np.linspace(0.5, 2, 10)
    for chosen in ([0, 1], [2, 6], [9], [3, 4]):
        free, moved = np.isin(np.arange(10), chosen), x.copy()
        moved[free] += 0.25
        part = whole.restricted(x, free)
        value, gradient = whole.evaluate(moved)
        assert np.append(*part.evaluate(moved[free])) == pytest.approx([value, *gradient[free]])
        assert part.hessian(moved[free]) == pytest.approx(whole.hessian(moved)[free][:, free])


def test_a_programme_written_out_has_the_optimum_and_prices_of_highs():
    rng = np.random.default_rng(0)
    uses, stocks, gains = rng.integers(1, 9, (12, 15)), rng.integers(50, 99, 12), rng.random(15)

    def total(factors):
        return "+".join(f"{factor}*x{j}" for j, factor in enumerate(factors))

    rows = [f"{total(row)} <= {stock}" for row, stock in zip(uses, stocks, strict=True)]
    rows.insert(5, "x1^2+x2^2 <= 1e4")
    result = gdcli.minimize(total(-gains), subject_to=rows, bounds=(0, None))
    expected = linprog(-gains, uses, stocks)
    assert result.converged and result.value == pytest.approx(expected.fun)
    prices = [row["multiplier"] for row in result.constraints]
    assert prices == pytest.approx(np.insert(expected.ineqlin.marginals, 5, 0), abs=1e-9)


def test_a_crawl_is_stopped_unless_cycles_are_asked_for():
    result = gdcli.minimize("x^4+y^2", method="steepest", x0=1)
    assert result.status == "max_iter" and result.cycle < 3_000 and "crawls" in result.message
    assert gdcli.minimize("x^4+y^2", method="gd", x0=1, max_iter=5_000).cycle == 4_999


def test_a_slow_descent_that_will_arrive_is_not_stopped():
    result = gdcli.minimize("x^4+x^2/500+y^2", method="steepest", x0=1)
    assert result.converged and result.cycle > 2_000
