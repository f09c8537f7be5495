"""What Python callers pass, and do with a result."""

import math
import pickle
import subprocess
import sys

import numpy as np
import pytest

import gdcli


def test_numpy_values():
    result = gdcli.minimize(
        "(x-1)^2",
        x0=np.float64(3),
        lr=np.logspace(-2, -1, 2),
        max_iter=np.int64(999),
        seed=np.int64(3),
    )
    assert [run.status for run in result.runs] == ["max_iter", "converged"]
    assert [p["value"] for p in gdcli.derive("x^2", at=np.arange(3)).points] == [0, 1, 4]
    tuned = gdcli.tune(
        ["echo", "{x}"], bounds={"x": np.arange(1, 3)}, seed=np.int64(1), budget=20, journal="j"
    )
    assert tuned.solution == {"x": 1}


@pytest.mark.parametrize(
    "arguments",
    [{"x0": [1, 2]}, {"lr": "0.1"}, {"bounds": (1, 2, 3)}, {"bounds": {"x": 1}}, {"formula": abs}],
    ids=str,
)
def test_wrong_type_is_bad_input(arguments):
    with pytest.raises(gdcli.InputError):
        gdcli.minimize(**{"formula": "x^2+y^2", **arguments})


def test_result_can_be_pickled():
    fit = gdcli.fit({"x": [1, 2, 3], "y": [2, 4, 7]})
    copy = pickle.loads(pickle.dumps(fit))
    assert copy.solution == pytest.approx({"intercept": -2 / 3, "w_x": 2.5})
    assert (copy.value, copy.exit_code) == (pytest.approx(1 / 36), 0)
    assert copy.to_dict() == fit.to_dict()


def test_comparison_and_derivation_can_be_pickled():
    runs = pickle.loads(
        pickle.dumps(gdcli.minimize("1-x^2", maximize=True, x0=1, lr=[0.5, 2]))
    ).runs
    assert [run.value for run in runs] == [1, 0]
    assert pickle.loads(pickle.dumps(gdcli.derive("x^2"))).gradient == {"x": "2*x"}


def test_a_fork_after_a_large_fit_can_fit():
    script = """
import os, signal, numpy as np, gdcli
data = {"x": (x := np.arange(200_000.0)), "y": 3 * x + np.sin(x)}
gdcli.fit(data)
if os.fork():
    os.wait()
else:
    signal.alarm(30)
    print(round(gdcli.fit(data).solution["w_x"], 6))
"""
    assert subprocess.run([sys.executable, "-c", script], capture_output=True).stdout == b"3.0\n"


def test_no_slope_on_a_kink():
    slopes = gdcli.derive("abs(x)+relu(y)^2", 0).points[0]["gradient"]
    assert (math.isnan(slopes["x"]), slopes["y"]) == (True, 0)
