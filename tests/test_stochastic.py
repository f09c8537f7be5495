"""SGD, and stochastic approximation on formulas."""

import numpy as np
import pytest

import gdcli

BOWL = "(x-1)^2+5(y+2)^2+2(z-3)^2"


def mixed_units(rows):
    rng, units = np.random.default_rng(0), np.array([1e-4, 1, 1e6])
    inputs = (rng.normal(size=(rows, 3)) + rng.normal(size=(rows, 1)) + 5) * units
    y = inputs @ (1 / units) + rng.normal(size=rows)
    return {**dict(zip("uvw", inputs.T, strict=True)), "y": y}


@pytest.mark.parametrize(("method", "each"), [("rm", 1), ("kw", 6), ("sf", 1), ("spsa", 2)])
def test_evaluations_per_step(method, each):
    short, long = (
        gdcli.minimize(BOWL, x0=0, method=method, max_iter=n, budget=999) for n in (10, 30)
    )
    assert (short.cycle, long.cycle) == (9, 29)
    assert long.evaluations - short.evaluations == 20 * each


@pytest.mark.parametrize("method", ["rm", "kw", "sf", "spsa"])
@pytest.mark.parametrize("noise", [None, 0.5])
def test_nears_the_minimum_within_the_budget(method, noise):
    result = gdcli.minimize(BOWL, x0=0, method=method, noise=noise, budget=1500)
    assert (result.status, result.exit_code) == ("completed", 0)
    assert result.value < 0.05
    assert result.evaluations <= 1500


def test_seed_repeats_a_run():
    a, b, c = (gdcli.minimize(BOWL, method="spsa", noise=1, seed=s).solution for s in (1, 1, 2))
    assert a == b != c


@pytest.mark.parametrize(
    "options",
    [
        {"method": "sgd"},
        {"method": "sgd", "batch_size": 1, "epochs": 4},
        {"method": "adam", "batch_size": 32},
        {"method": "momentum", "batch_size": 32},
        {"method": "adagrad", "batch_size": 32},
        {"method": "rmsprop", "batch_size": 32},
        {"method": "sgd", "bounds": {"w_v": (0, 0.5)}},
    ],
    ids=str,
)
def test_minibatches_need_no_rate_in_any_units(options):
    data = mixed_units(5_000)
    fit = gdcli.fit(data, **options)
    assert fit.status == "completed"
    # The true weight of v is 1, so its bound binds.
    free, y = ("uw", data["y"] - 0.5 * data["v"]) if "bounds" in options else ("uvw", data["y"])
    design = np.column_stack([y**0, *(data[name] / data[name].std() for name in free)])
    assert fit.rss < 1.002 * np.linalg.lstsq(design, y)[1][0]


def test_no_rate_never_ruins_a_good_start():
    x = np.arange(2000.0, 2025)
    data = {"x": x, "y": np.exp(0.17 * (x - 2000)) + np.sin(x)}
    at_the_truth = np.sum(np.sin(x) ** 2)
    assert gdcli.fit(data, "y = a*exp(k*x)", method="sgd").rss < 1.1 * at_the_truth


def test_no_error_bars_far_from_the_best_fit():
    fit = gdcli.fit({"x": [0, 1, 2, 3], "y": [1, 3, 5, 7.1]}, method="sgd", lr=1e-4, epochs=1)
    assert (fit.status, set(fit.stderr.values())) == ("completed", {None})


def test_a_row_for_each_epoch():
    fit = gdcli.fit(mixed_units(100), method="sgd", batch_size=10, epochs=7)
    assert [row["cycle"] for row in fit.trace] == list(range(7))


def test_one_full_batch_is_a_step_of_plain_descent():
    data = {"x": [0, 1, 2, 3], "y": [1, 3, 5, 7]}
    fit = gdcli.fit(data, "y = a*x+b", lr=0.1, batch_size=4, epochs=1)
    assert fit.solution == pytest.approx({"a": 0.85, "b": 0.4})


@pytest.mark.parametrize("lr", [1e-3, 1e-12])
def test_too_large_a_rate_is_no_success(lr):
    assert gdcli.fit(mixed_units(200), method="sgd", lr=lr, epochs=3).status == "diverged"
