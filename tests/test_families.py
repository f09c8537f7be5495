"""Sums, indices and constraints: their values and derivatives, against precise differences."""

import math
from contextlib import suppress

import mpmath
import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from mpmath import exp, fprod, sin, sqrt

from gdcli import InputError, derive, minimize
from gdcli.formula.program import read_constraints, read_formula, read_program


def upto(first, last):
    return range(first, last + 1)


# Each is typed for gdcli, and written again in Python. x[i] is v[f"x[{i}]"].
CASES = {
    "sum((x[i]-sin(i))^2*x[i+1], i=1..4)": lambda x, a: sum(
        (x(i) - sin(i)) ** 2 * x(i + 1) for i in upto(1, 4)
    ),
    "sqrt(sum(x[i]^2, i=-2..2))*a": lambda x, a: sqrt(sum(x(i) ** 2 for i in upto(-2, 2))) * a,
    "sum((x[i]-sum(x[j], j=1..5)/5)^4, i=1..5)": lambda x, a: sum(
        (x(i) - sum(x(j) for j in upto(1, 5)) / 5) ** 4 for i in upto(1, 5)
    ),
    "sum(sum(1/(1+(x[i]-x[j])^2), j=i+1..4), i=1..4)": lambda x, a: sum(
        1 / (1 + (x(i) - x(j)) ** 2) for i in upto(1, 4) for j in upto(i + 1, 4)
    ),
    "sum(x[i]*x[j]*a, i=1..3, j=1..i)": lambda x, a: sum(
        x(i) * x(j) * a for i in upto(1, 3) for j in upto(1, i)
    ),
    "sum(exp(sum(x[i,j]*a, j=1..2)), i=1..3)": lambda x, a: sum(
        exp(sum(x(i, j) * a for j in upto(1, 2))) for i in upto(1, 3)
    ),
    "prod(x[i]+i, i=1..7)": lambda x, a: fprod(x(i) + i for i in upto(1, 7)),
    "sum(prod(sin(x[j]*a), j=1..i-1), i=1..6)": lambda x, a: sum(
        fprod(sin(x(j) * a) for j in upto(1, i - 1)) for i in upto(1, 6)
    ),
    "sum(if(i > 1, (x[i]-x[i-1])^3, x[i]^2), i=1..4)": lambda x, a: (
        x(1) ** 2 + sum((x(i) - x(i - 1)) ** 3 for i in upto(2, 4))
    ),
    "sum(if(i != j, 1/(x[i]-x[j])^2, 0), i=1..3, j=1..3)": lambda x, a: sum(
        1 / (x(i) - x(j)) ** 2 for i in upto(1, 3) for j in upto(1, 3) if i != j
    ),
    "sum(if(x[i] > 1, sqrt(x[i]-1), abs(x[i])^3), i=1..6)": lambda x, a: sum(
        sqrt(x(i) - 1) if x(i) > 1 else abs(x(i)) ** 3 for i in upto(1, 6)
    ),
    "if(a < 0, sum(sqrt(a-x[i]-9), i=1..2), a^3)": lambda x, a: a**3,
    "sum(a^k/k, k=1..5)*sum(1/k, k=1..3)": lambda x, a: sum(a**k / k for k in upto(1, 5)) * 11 / 6,
}


def precise(reference, names):
    def function(*values):
        named = dict(zip(names, values, strict=True))
        return reference(lambda *i: named[f"x[{','.join(map(str, i))}]"], named.get("a"))

    return function


def derivative(function, x, *by):
    with mpmath.workdps(40):
        return float(mpmath.diff(function, x.tolist(), [by.count(i) for i in range(len(x))]))


@pytest.mark.parametrize("text", CASES)
def test_sums_and_their_derivatives(text):
    program = read_program(text)
    system, count = program.objective, len(program.names)
    x, one = np.random.default_rng(0).uniform(0.3, 1.9, count), np.ones(1)
    function = precise(CASES[text], program.names)
    gradient = [derivative(function, x, i) for i in range(count)]
    hessian = np.array(
        [[derivative(function, x, i, j) for j in range(count)] for i in range(count)]
    )
    assert abs(system.values(x)[0] - derivative(function, x)) <= system.rounding(x)[0] < 1e-9
    assert system.gradient(x, one)[1] == pytest.approx(gradient)
    assert system.jacobian(x).dense()[0] == pytest.approx(gradient)
    assert system.hessian(x, one).dense() == pytest.approx(hessian)
    assert system.hessian_product(x, one, x) == pytest.approx(hessian @ x)
    assert system.gradient(np.array([x + 1, x]), np.ones((2, 1)))[1][1] == pytest.approx(gradient)
    flat = read_formula(text)
    assert flat.variables == program.names
    assert flat.gradient(*x.tolist())[1:] == pytest.approx(gradient)


def test_product_with_a_zero_factor():
    system = read_program("prod(x[i], i=1..3)").objective
    x, one = np.array([2.0, 0.0, 5.0]), np.ones(1)
    assert system.gradient(x, one)[1].tolist() == [0, 10, 0]
    assert system.hessian(x, one).dense().tolist() == [[0, 5, 0], [5, 0, 2], [0, 2, 0]]


def test_rows_follow_the_typed_order():
    texts = ["0 <= a*b <= 1", "x[i] ≥ 2x[i+1]+i for i=1..n-1", "sum(exp(x[i]), i=1..n) = a"]
    program = read_program("0", texts, fix={"n": 3, "x[n]": 4})
    rows, x = program.constraints, np.array([2.0, 3.0, 0.0, 1.0])
    assert program.names == ["a", "b", "x[1]", "x[2]"]
    assert [s.rows for s in rows.statements] == [range(2), range(2, 4), range(4, 5)]
    assert rows.values(x) == pytest.approx([-6, 5, 3, 9, math.e + math.e**4 - 1])
    assert rows.signs.tolist() == [1, 1, -1, -1, 1]
    assert rows.is_equality.tolist() == [False, False, False, False, True]
    assert rows.is_linear.tolist() == [False, False, True, True, False]
    assert rows.is_quadratic.tolist() == [True, True, True, True, False]
    assert [rows.label(1), rows.label(3)] == ["a*b <= 1", "x[2] ≥ 2x[3]+2"]
    jacobian = [[-3, -2, 0, 0], [3, 2, 0, 0], [0, 0, -1, 2], [0, 0, 0, -1], [-1, 0, 1, math.e]]
    assert rows.jacobian(x).dense() == pytest.approx(np.array(jacobian))
    hessian = [[0, 3, 0, 0], [3, 0, 0, 0], [0, 0, 2, 0], [0, 0, 0, 2 * math.e]]
    assert rows.hessian(x, np.array([1.0, 4, 9, 9, 2])).dense() == pytest.approx(np.array(hessian))


def test_family_with_two_indices():
    program = read_program("0", ["u[i,j] <= u[j,i] for i=1..3, j=i+1..3"])
    labels = [program.constraints.label(row) for row in range(3)]
    assert labels == ["u[1,2] <= u[2,1]", "u[1,3] <= u[3,1]", "u[2,3] <= u[3,2]"]


def test_labels_work_out_what_they_can():
    text = "sum(u[i+1, j+i], j=1..n) <= 2i^2+x[n-i] for i=-1..0"
    label = read_program("0", [text], fix={"n": 3}).constraints.label(0)
    assert label == "sum(u[0, j+(-1)], j=1..n) <= 2(-1)^2+x[4]"


def test_constraints_on_known_variables():
    rows = read_constraints(["a+2b = c"], ["b", "k", "a"], fix={"c": 1})
    assert rows.jacobian(np.ones(3)).dense().tolist() == [[2, 0, 1]]
    with pytest.raises(InputError, match="z is not among b, a"):
        read_constraints(["a+z = 1"], ["b", "a"])


def test_banded_problem_stays_sparse():
    count = 100_000
    program = read_program(
        "sum((x[i+1]-x[i])^2, i=1..n-1)", ["x[i]*x[i+1] <= 1 for i=1..n-1"], fix={"n": count}
    )
    x = np.ones(count)
    assert len(program.objective.hessian(x, np.ones(1)).values) == 3 * count - 2
    assert len(program.constraints.jacobian(x).values) == 2 * count - 2
    assert len(program.constraints.hessian(x, np.ones(count - 1)).values) == 2 * count - 2


def test_function_of_a_long_sum_has_a_cheap_hessian_product():
    system, x = read_program("sum(x[i], i=1..100000)^2").objective, np.ones(100_000)
    assert set(system.hessian_product(x, np.ones(1), x)) == {200_000}


def test_long_typed_formula_with_a_dense_hessian():
    text = "exp(" + "+".join(f"sin(x{i})" for i in range(120)) + ") = 1"
    hessian = read_program("0", [text]).constraints.hessian(np.zeros(120), np.ones(1))
    assert (hessian.dense() == 1).all()


def test_smoothing_rounds_the_kinks_of_a_family():
    rows = read_program("0", ["abs(x[i]) + if(x[i] < 0, 0, x[i]) <= 1 for i=1..2"]).constraints
    x = np.array([0.0, 3.0])
    smooth = rows.smoothed(x, np.ones(2), 1e-4)
    assert rows.has_kinks
    assert smooth.values(x) == pytest.approx([-1, 5], abs=1e-3)
    assert smooth.jacobian(x).dense() == pytest.approx(np.diag([0.5, 2]))
    assert smooth.hessian(x, np.ones(2)).dense()[0, 0] > 1e3


@pytest.mark.parametrize(
    ("text", "cause", "place"),
    [
        ("n+1 <= 5", "no variable", "<="),
        ("i <= 5 for i=1..3", "no variable", "<="),
        ("x+1", "needs =, <= or >=", ""),
        ("x < 1", "Write <=", "<"),
        ("x <= 1, y <= 2", "of its own", ","),
        ("x <= 1 and y <= 2", "of its own", "and"),
        ("x <= ", "ends too early", ""),
        ("y[i] <= 1", "i has no value", "i]"),
        ("y[i] <= 1 for i=n..1", "empty", "i=n"),
        ("y[i] <= 1 for i in 1..3", "such as i=1..n", "i in"),
    ],
)
def test_bad_constraint_is_pointed_at(text, cause, place):
    with pytest.raises(InputError, match=cause) as error:
        read_program("x^n", [text], fix={"n": 2})
    *_, shown, pointer = str(error.value).splitlines()
    rest = shown[pointer.index("^") :].strip()
    assert rest.startswith(place) if place else not rest


@st.composite
def nested(draw, indices="", depth=4):
    """A formula as gdcli reads it, and as Python does."""
    index = st.sampled_from(["1", "2", *indices, *(f"{i}+1" for i in indices)])
    kind = draw(
        st.sampled_from(["leaf", *["call", "join", "join", "range", "range", "if"] * depth])
    )
    if kind == "leaf":
        i = draw(index)
        return draw(st.sampled_from([(f"x[{i}]", f"x({i})")] * 3 + [("a", "a"), (i, f"mpf({i})")]))
    if kind == "range":
        name, word = "ijklm"[len(indices)], draw(st.sampled_from(["sum", "prod"]))
        typed, python = draw(nested(indices + name, depth - 1))
        last = draw(index)
        return (
            f"{word}({typed}, {name}=1..{last})",
            f"f{word}({python} for {name} in upto(1, {last}))",
        )
    first, second = draw(nested(indices, depth - 1)), draw(nested(indices, depth - 1))
    if kind == "if":
        i = draw(index)
        test = draw(st.sampled_from([(f"{i} > 1",) * 2, (f"x[{i}] < 1", f"x({i}) < 1")]))
        return (
            f"if({test[0]}, {first[0]}, {second[0]})",
            f"(({first[1]}) if {test[1]} else ({second[1]}))",
        )
    shapes = ["sin({})", "sqrt(2+({})**2)"] if kind == "call" else ["({})*({})", "({})-({})"]
    shape = draw(st.sampled_from(shapes))
    return shape.format(first[0], second[0]), shape.format(first[1], second[1])


@given(nested())
@example(("sum(if(i > 0, x[1], a), i=1..1)", "x(1)"))
def test_any_nest_agrees_with_python(texts):
    typed = f"sum(x[n], n=1..2)+{texts[0]}"
    program, flat = read_program(typed), read_formula(typed)
    assert program.names == flat.variables
    rng, one = np.random.default_rng(0), np.ones(1)
    x, way = rng.uniform(0.3, 1.7, (2, len(program.names)))
    reference = eval(f"lambda x, a: x(1)+x(2)+{texts[1]}", {**vars(mpmath), "upto": upto})
    function = precise(reference, program.names)
    with mpmath.workdps(40):
        along = mpmath.diffs(
            lambda t: function(*(p + t * w for p, w in zip(x, way, strict=True))), 0, 2
        )
        expected = pytest.approx([float(d) for d in along], rel=1e-7, abs=1e-7)
    (value,), gradient = program.objective.gradient(x, one)
    assert [
        value,
        gradient @ way,
        way @ program.objective.hessian(x, one).dense() @ way,
    ] == expected
    value, *gradient = flat.gradient(*x)
    assert [value, gradient @ way, flat.hessian_product(*x, *way) @ way] == expected


PIECES = [*"xin()[]+-*/^,=<12 ", "sum(", "prod(", "if(", "x[i]", ",i=1..3)", "..", "<=", ">=", "!="]
PIECES += [" and ", " or ", " for i=1..2", "gamma(", "besselj(", "r", "r(", "1e9", "0"]
texts = st.lists(st.sampled_from(PIECES), max_size=10).map("".join)


@given(texts, texts, texts)
def test_any_text_gives_a_problem_or_a_clear_error(objective, constraint, part):
    with suppress(InputError):
        assert minimize(objective, max_iter=20).exit_code in (0, 3)
    with suppress(InputError):
        assert derive("r+x", 0.5, let=f"r = {part}").gradient
    with suppress(InputError):
        program = read_program("n", [constraint], fix={"n": 2})
        assert program.constraints.label(0)
        assert len(program.constraints.values(np.ones(len(program.names))))


def test_function_of_a_long_sum_is_minimized_sparsely():
    """Its dense Hessian would be past the limit. Each x[i] falls short of sin(i) equally."""
    count, targets = 8_000, np.sin(np.arange(1, 8_001))
    result = minimize("sum((x[i]-sin(i))^2, i=1..n) + (sum(x[i], i=1..n)-9)^2", fix={"n": count})
    excess = targets.sum() - 9
    assert (result.converged, result.constraints, len(result.start)) == (True, None, count)
    assert list(result.solution.values()) == pytest.approx(targets - excess / (count + 1))
    assert result.value == pytest.approx(excess**2 / (count + 1))


def test_long_sum_in_a_constraint_keeps_its_price():
    """The most of a sum on a ball of radius r is r*sqrt(n)."""
    ball = "sqrt(sum(x[i]^2, i=1..400)) <= 3"
    result = minimize("sum(x[i], i=1..400)", subject_to=ball, maximize=True)
    (constraint,) = result.constraints
    assert (result.value, constraint["multiplier"]) == pytest.approx((60, 20))


def test_long_product():
    result = minimize("prod(1+(x[i]-i/n)^2/n, i=1..n)", fix={"n": 400})
    assert result.converged
    assert list(result.solution.values()) == pytest.approx(np.arange(1, 401) / 400, abs=1e-7)


def test_a_front_is_followed_along_a_long_chain():
    result = minimize("sum(100(x[i+1]-x[i]^2)^2+(1-x[i])^2, i=1..400)", x0=0)
    assert result.converged and list(result.solution.values()) == pytest.approx([1] * 401)
    assert result.cycles < 1_000
