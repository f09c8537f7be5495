"""Formulas drawn from the grammar mean, in every option, what they mean to Python."""

import math
import operator

import numpy as np
from hypothesis import example, given, settings
from hypothesis import strategies as st
from pytest import approx

import gdcli

FEWER = settings(max_examples=settings().max_examples // 10)  # for those that are slow
RELATIONS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
RELATIONS |= {"==": operator.eq, "!=": operator.ne}
# Each is typed so, and computed so, from its two operands.
SHAPES = {
    "({})+({})": operator.add,
    "({})-2({})": lambda a, b: a - 2 * b,
    "({})({})": operator.mul,
    "-({})^2+({})": lambda a, b: -(a**2) + b,
    "max({}, {})": max,
    "if(({0}) < 1.37, {1}, -({0}))": lambda a, b: b if a < 1.37 else -a,
    "sum(k*({})+({}), k=1..2)": lambda a, b: 3 * a + 2 * b,
    "prod(({})-k, k=0..1)+({})": lambda a, b: a * (a - 1) + b,
    "twice({})+({})": lambda a, b: 2 * a + b,
}
LET = "twice(v) = v+v"


@st.composite
def formulas(draw, names, depth=2):
    """Its text, and a function of a dict of values."""
    if not depth or draw(st.booleans()):
        name = draw(st.sampled_from([*names, *names, "2", "0.5"]))
        return name, lambda values: values[name] if name in names else float(name)
    shape = draw(st.sampled_from(sorted(SHAPES)))
    (left, first), (right, second) = (draw(formulas(names, depth - 1)) for _ in "12")
    text = shape.replace("k", "ijk"[depth]).format(left, right)
    return text, lambda values: SHAPES[shape](first(values), second(values))


ROWS = {"u": [0, 1, 2, 3, 1, 2, -1, 0.5], "{v (s)}": [1, 0, 2, -2, 1, 4, 3, 0.5]}
ROWS |= {"g": ["a", "b c", "and", "a", "b c", "x-1", "a", "x-1"]}
ROWS |= {"day": [f"2025-01-0{n}" for n in range(1, 9)]}


@st.composite
def conditions(draw, depth=2):
    kind = draw(st.sampled_from(["numbers", "label", "date", *["and", "or", "both"] * depth]))
    word = draw(st.sampled_from(["==", "!="] if kind == "label" else sorted(RELATIONS)))
    holds, gap = RELATIONS[word], draw(st.sampled_from(["", " "]))
    if kind == "numbers":
        (left, first), (right, second) = (draw(formulas(["u", "{v (s)}"], 1)) for _ in "12")
        return f"{left}{gap}{word}{gap}{right}", lambda row: holds(first(row), second(row))
    if kind in ("label", "date"):
        column = "g" if kind == "label" else "day"
        cell = draw(st.sampled_from(ROWS[column]))
        quote = draw(st.sampled_from(["'", '"', ""][: 2 if cell == "and" else 3]))
        return f"{column}{gap}{word}{gap}{quote}{cell}{quote}", lambda row: holds(row[column], cell)
    (a, first), (b, second) = (draw(conditions(depth - 1)) for _ in "12")
    if kind == "or":
        return f"({a} or {b})", lambda row: first(row) or second(row)
    if kind == "and":
        return f"{a} and {b}", lambda row: first(row) and second(row)
    c, third = draw(conditions(0))
    return f"({a} or {b} and {c})", lambda row: first(row) or (second(row) and third(row))


@given(conditions())
def test_where_keeps_the_rows_that_python_keeps(condition):
    text, holds = condition
    rows = [dict(zip(ROWS, cells, strict=True)) for cells in zip(*ROWS.values(), strict=True)]
    kept = [2.0**place for place, row in enumerate(rows) if holds(row)]
    table = {name.strip("{}"): cells for name, cells in ROWS.items()}
    table |= {"one": [1] * len(rows), "y": 2.0 ** np.arange(len(rows))}
    try:
        fit = gdcli.fit(table, "y = m*one", where=text, let=LET)
    except gdcli.InputError as error:
        is_constant = len(kept) in (0, len(rows)) and "uses no column" in str(error)
        assert is_constant or (not kept and "leaves no rows" in str(error))
    else:
        assert fit.solution["m"] * fit.rows_used == approx(sum(kept))


X = np.array([1.0, 2, 3, 1, 2, 4])
LINES = {"g": [*"AAABBB"], "x": X, "y": [1.3, 2.1, 2.7, 2.0, 3.9, 7.1]}
DESIGN = np.column_stack([X * (np.arange(6) < 3), X * (np.arange(6) >= 3), np.ones(6)])
NAMES = ["a[A]", "a[B]", "c"]


def slopes(function, x, h=1e-6):
    def at(point):
        return function(dict(zip(NAMES, point, strict=True)))

    return at(x), np.array([(at(x + step) - at(x - step)) / (2 * h) for step in h * np.eye(len(x))])


@FEWER
@given(formulas(NAMES))
def test_a_derived_value_has_the_error_of_the_delta_method(formula):
    text, function = formula
    best, (rss,), *_ = np.linalg.lstsq(DESIGN, LINES["y"])
    value, gradient = slopes(function, best)
    error = math.sqrt(gradient @ np.linalg.inv(DESIGN.T @ DESIGN) @ gradient * rss / 3)
    derived = gdcli.fit(LINES, "y = a[g]*x+c", derived=f"q = {text}", let=LET).derived["q"]
    assert (derived["value"], derived["stderr"]) == approx((value, error), rel=1e-5, abs=1e-7)
    low, high = derived["interval"] or (None, None)
    assert (low is None or low <= value + 1e-9) and (high is None or value - 1e-9 <= high)


MEMBERS = ["x[1]", "x[2]", "w"]


@FEWER
@given(formulas(MEMBERS), formulas(MEMBERS, 1), st.sampled_from(["<=", ">=", "="]))
def test_a_converged_point_meets_its_constraint_and_has_its_value(left, part, relation):
    """The part is named by --let, and the constraint is a family."""
    result = gdcli.minimize(
        "sum((x[i]-i)^2, i=1..2)+w^2+twice(tanh(part))",
        let=[LET, f"part = {part[0]}"],
        subject_to=f"{left[0]} {relation} x[n]/n-w/4 for n=1..2",
        max_iter=60,
    )
    at = result.solution
    value = (
        (at["x[1]"] - 1) ** 2 + (at["x[2]"] - 2) ** 2 + at["w"] ** 2 + 2 * math.tanh(part[1](at))
    )
    assert result.value == approx(value, abs=1e-9)
    for n in (1, 2) if result.converged else ():
        excess = left[1](at) - at[f"x[{n}]"] / n + at["w"] / 4
        assert {"<=": excess, ">=": -excess, "=": abs(excess)}[relation] < 1e-7


PIECES = [*"acgx()[]{}+-*/^,=<>12 '", "a[A]", "a[g]", "a[", "sum(", "if(", ",i=1..2)", "for i=1..2"]
PIECES += ["<=", " and ", "log(", "r", "r(", "1e308", "0", "q ="]
OPTIONS = ["derived", "subject_to", "where", "let", "weights", "sigma", "by", "likelihood", "model"]


@given(st.sampled_from(OPTIONS), st.lists(st.sampled_from(PIECES), max_size=7).map("".join))
@example("likelihood", "a[g]")
@example("likelihood", "q =")
@example("sigma", "1e308")
@example("where", "sum(i*x, i=1..2) > 3")
def test_any_text_in_any_option_gives_a_fit_or_a_clear_error(option, text):
    options = {"model": None if option == "likelihood" else "y = a[g]*x+c", "let": "r = 2x"}
    options[option] = {"model": "y = a*x+", "let": "r = "}.get(option, "") + text
    try:
        assert gdcli.fit(LINES, max_iter=20, **options).exit_code in (0, 3)
    except gdcli.InputError as error:
        assert str(error)
