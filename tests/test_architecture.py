"""The examples of docs/architecture.md work with the other parts, and a problem stays as it is."""

import re
from pathlib import Path

import numpy as np
import pytest

import gdcli
from gdcli.losses.table import LOSSES
from gdcli.results import network_wording, study_wording, tuning_wording, wording
from gdcli.solve.loop import descend
from gdcli.solve.methods.table import METHODS

PAGE = Path(__file__).parents[1] / "docs" / "architecture.md"
X, Y = np.array([1.0, 2, 4, 5, 8]), np.array([2.5, 3.6, 8.8, 9.0, 17.6])


@pytest.fixture
def examples():
    for code in re.findall(r"```python\n(.*?)```", PAGE.read_text("utf-8"), re.S):
        exec(code, {})
    yield
    del METHODS["sign"], LOSSES["gamma"]


def test_added_method(examples):
    result = gdcli.minimize("(x-1)^2+(y+3)^2", method="sign", lr=0.5, x0=0, bounds={"y": (-2, 0)})
    assert [list(row["solution"].values()) for row in result.trace[:2]] == [[0.5, -0.5], [1, -1]]
    assert (result.status, result.solution) == ("converged", {"x": 1, "y": -2})


@pytest.mark.parametrize("method", ["auto", "lm", "lbfgs", "sign"])
def test_added_loss(examples, method):
    """Through the origin, the gamma estimate is the mean ratio, with the error of a mean."""
    fit = gdcli.fit({"x": X, "y": Y}, "y = a*x", loss="gamma", x0=1, method=method)
    assert (fit.status, fit.solution["a"]) == ("converged", pytest.approx(np.mean(Y / X)))
    assert fit.stderr["a"] == pytest.approx(np.std(Y / X, ddof=1) / np.sqrt(len(X)))


def test_added_loss_needs_no_start(examples):
    fit = gdcli.fit({"x": X, "y": Y}, "y = exp(b)*x", loss="gamma")
    assert fit.solution["b"] == pytest.approx(np.log(np.mean(Y / X)))


def test_a_run_leaves_its_problem_as_it_was():
    first = gdcli.minimize("(1-x)^2+100(y-x^2)^2", x0=-1).solved
    descend(first.problem, 1e6 * first.start, first.plan)
    again = descend(first.problem, first.start, first.plan)
    assert (again.evaluations, again.cycles) == (first.evaluations, first.cycles)


@pytest.mark.parametrize("table", [wording, study_wording, network_wording, tuning_wording])
def test_every_kind_of_finding_has_its_words(table):
    kinds = {kind for enum in set(map(type, table.SENTENCES)) for kind in enum}
    unsaid = {kind.name for kind in kinds - set(table.SENTENCES)}
    assert unsaid <= {"FLOORLESS"}  # which is told as NO_FLOOR
