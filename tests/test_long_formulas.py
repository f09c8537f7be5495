"""Formulas of thousands of terms, and descents that would take as many cycles."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import gdcli
from gdcli.formula import codegen
from gdcli.formula.families.layout import lay_out
from gdcli.formula.families.rolling import rolled
from gdcli.formula.intervals.interval import Interval, number
from gdcli.formula.intervals.primitives import INTERVALS
from gdcli.formula.program import read_formula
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


def test_a_crawl_is_stopped_unless_cycles_are_asked_for():
    result = gdcli.minimize("x^4+y^2", method="steepest", x0=1)
    assert result.status == "max_iter" and result.cycle < 3_000 and "crawls" in result.message
    assert gdcli.minimize("x^4+y^2", method="gd", x0=1, max_iter=5_000).cycle == 4_999


def test_a_slow_descent_that_will_arrive_is_not_stopped():
    result = gdcli.minimize("x^4+x^2/500+y^2", method="steepest", x0=1)
    assert result.converged and result.cycle > 2_000
