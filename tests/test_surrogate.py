"""The default tuner: what it finds in few runs, and what it claims."""

import math
import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from tunable import BOX, bowl, noisy

import gdcli
from gdcli.tuning.parameters import Domain, read_parameters
from gdcli.tuning.surrogate.tuner import Tuner


def distinct(calls):
    return len({tuple(call.values()) for call in calls})


@settings(max_examples=60)
@given(
    st.integers(1, 16),
    st.sampled_from(
        [
            {"bounds": {"x": (1, 9)}},
            {"bounds": {"x": (1, 9)}, "integer": "x", "log": "x"},
            {"bounds": {"x": (1, 9), "y": (1e6, 1e6 + 1e-3)}, "choice": {"k": ["a", "b", "c"]}},
            {"choice": {"x": [1, 2, 4]}},
        ]
    ),
    st.sampled_from([lambda x: 0, lambda x: 1e-90 * x, lambda x: 1e90 * math.sin(x), round]),
    st.sampled_from([0, 1]),
    st.sampled_from([0, 0.4]),
    st.sampled_from([1, 3, 16]),
)
def test_any_budget_is_kept(budget, domain, function, deviation, flakiness, jobs):
    rng, calls = random.Random(budget), []

    def flaky(x, **others):
        return 1 / 0 if rng.random() < flakiness else function(x)

    measured = noisy(flaky, deviation, calls)
    result = gdcli.tune(measured, budget=budget, x0={"x": 2}, jobs=jobs, **domain)
    assert result.trace[0]["solution"]["x"] == 2 or jobs > 1
    assert result.evaluations == len(calls) <= budget
    assert result.status == "completed" or result.failures
    assert 1 <= result.solution["x"] <= 9


@pytest.mark.parametrize("jobs", [1, 4])
@pytest.mark.parametrize(
    ("function", "options"),
    [
        (bowl, {}),
        (lambda x, y: x - y, {}),
        (lambda x, y: round(bowl(x, y)), {}),
        (lambda x, y: bowl(x, y) + random.Random(x + y).random(), {}),
        (
            lambda x, y: bowl(x, y / 10),
            {"bounds": {"x": (0, 10), "y": (0, 10)}, "integer": ["x", "y"]},
        ),
    ],
    ids=["bowl", "corner", "steps", "rough", "whole numbers"],
)
def test_no_point_is_repeated_without_noise(function, options, jobs):
    calls = []
    gdcli.tune(noisy(function, 0, calls), **{"bounds": BOX, **options}, budget=40, jobs=jobs)
    assert distinct(calls) == len(calls) == 40


def test_it_stops_when_every_setting_was_tried():
    result = gdcli.tune(lambda n: (n - 7) ** 2, bounds={"n": (1, 12)}, integer="n")
    assert (result.solution, result.evaluations, result.beats_start) == ({"n": 7}, 12, True)


def test_choices_keep_their_type():
    def cost(x, shape, size):
        return shape(x) + (x - 1) ** 2 + (size is None)

    choice = {"shape": [math.exp, math.sin, math.cos], "size": [None, 8]}
    result = gdcli.tune(cost, bounds={"x": (-3, 3)}, choice=choice, budget=40)
    # Where 2(x - 1) = sin x.
    assert result.solution == {"x": pytest.approx(1.4987, abs=0.01), "shape": math.cos, "size": 8}


def test_noisy_choices_are_ranked_by_their_means():
    means = {"a": 3, "b": 1.4, "c": 1, "d": 2}
    for seed in range(5):
        measured = noisy(lambda k: means[k], 0.3, seed=seed)
        assert gdcli.tune(measured, choice={"k": list(means)}, budget=40).solution == {"k": "c"}


def test_luck_is_seldom_claimed_or_reported():
    flat = [noisy(lambda x, y: 0, 1, seed=seed) for seed in range(30)]
    results = [gdcli.tune(each, bounds=BOX, budget=20) for each in flat]
    assert sum(result.beats_start for result in results) <= 2
    assert sum(result.value for result in results) / 30 > -0.4  # the luckiest of 20 is near -1.9
    assert sum(any(result.importance.values()) for result in results) <= 6


def test_two_runs_prove_nothing():
    result = gdcli.tune(lambda x: -abs(x), bounds={"x": (-1, 1)}, budget=2)
    assert (result.beats_start, "Too few runs" in result.message) == (False, True)


@pytest.mark.parametrize("deviation", [0, 0.1])
@pytest.mark.parametrize("size", [1e6, -1e6])
def test_rare_huge_outliers(size, deviation):
    for first in (2, 5, 8):
        calls = []

        def spiky(x, y, calls=calls, first=first):
            return size if len(calls) % 17 == first else bowl(x, y)

        result = gdcli.tune(noisy(spiky, deviation, calls), bounds=BOX, budget=55)
        assert bowl(**result.solution) < 0.1
        assert (result.value, result.beats_start) == (pytest.approx(0, abs=0.3), True)


def test_it_learns_where_runs_crash():
    result = gdcli.tune(lambda x, y: bowl(x, y) if x < 3.5 else 1 / 0, bounds=BOX, budget=40)
    assert result.value < 1e-3
    assert result.failures < 16  # of 26 by chance
    assert "The given start failed" in result.message


def test_slight_noise_costs_few_digits():
    assert bowl(**gdcli.tune(noisy(bowl, 1e-3), bounds=BOX, budget=40).solution) < 1e-3


def test_what_mattered():
    measured = noisy(lambda a, b, c: 9 * (a - 0.3) ** 2 + b, 0.01)
    result = gdcli.tune(measured, bounds=dict.fromkeys("abc", (0, 1)), budget=40)
    assert list(result.importance) == ["a", "b", "c"]
    assert (result.importance["c"] < 0.02, result.at_bound["b"]) == (True, "lower")


@pytest.mark.parametrize("deviation", [0, 0.1])
def test_thousands_of_runs_can_be_told(deviation):
    domain, rng = Domain(read_parameters(BOX, (), ()), []), random.Random(0)
    start, measured = domain.completed({}), noisy(bowl, deviation)
    tuner = Tuner(domain, start, 5030, 0)
    for _ in range(5000):
        setting = {"x": rng.uniform(0, 10), "y": rng.random()}
        tuner.tell(setting, measured(**setting))
    for _ in range(30):
        setting = tuner.ask()
        tuner.tell(setting, measured(**setting))
    assert bowl(**tuner.start_and_result()[1].x) < 0.01
