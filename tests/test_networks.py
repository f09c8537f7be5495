"""Training a network: its arithmetic, what it makes of a table, and what it says of itself."""

import csv
import io
import json
import tracemalloc
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

import gdcli
from gdcli.network.encoding import Examples, Inputs
from gdcli.network.losses import CrossEntropy, HalfSquare
from gdcli.network.objective import NetworkObjective
from gdcli.network.perceptron import ACTIVATIONS, Perceptron
from gdcli.output import views
from gdcli.output.pictures.figure import Shape
from gdcli.output.pictures.style import Style

SAMPLE = Path(__file__).parent / "data" / "network_format_1.json"
XOR = {"a": [0, 0, 1, 1], "b": [0, 1, 0, 1], "out": [0, 1, 1, 0]}


def ring(rows=300, seed=0):
    u, v = np.random.default_rng(seed).uniform(-1, 1, (2, rows))
    return {"u": 1e6 * u, "v": 5 + 1e-4 * v, "place": np.where(u * u + v * v < 0.6, "in", "out")}


def wave(rows=400, seed=0):
    rng = np.random.default_rng(seed)
    x = rng.uniform(-3, 3, rows)
    return {"x": x, "y": 100 + 10 * np.cos(x) + rng.normal(size=rows)}


def write(name, columns, separator=","):
    lines = [columns, *zip(*columns.values(), strict=True)]
    Path(name).write_text("".join(separator.join(map(str, line)) + "\n" for line in lines))


def by_hand(saved, inputs):
    """The outputs of a saved network, as the manual describes its format."""
    *hidden, last = saved["layers"]
    for layer in hidden:
        sums = np.dot(inputs, layer["weights"]) + layer["biases"]
        inputs = np.tanh(sums) if saved["activation"] == "tanh" else np.maximum(sums, 0)
    return np.dot(inputs, last["weights"]) + last["biases"]


@pytest.fixture(autouse=True)
def files(in_empty_folder):
    write("xor.csv", XOR)
    write("ring.csv", ring())
    write("wave.csv", wave())


@settings(max_examples=40)
@given(
    st.lists(st.integers(1, 4), min_size=2, max_size=4),
    st.sampled_from(list(ACTIVATIONS)),
    st.sampled_from([1, 2, 3]),
    st.sampled_from([0.0, 0.3]),
    st.integers(0, 1000),
)
def test_gradients_agree_with_differences(widths, activation, outputs, decay, seed):
    rng = np.random.default_rng(seed)
    model = Perceptron((widths[0] + 2, *widths[1:], outputs), activation)
    ones = widths[0] + rng.integers(2, size=(5, 1))
    inputs = Inputs(rng.normal(size=(5, widths[0])).astype("f"), ones, widths[0] + 2)
    targets = rng.integers(outputs, size=5) if outputs > 1 else rng.normal(size=5)
    loss = CrossEntropy() if outputs > 1 else HalfSquare()
    objective = NetworkObjective(model, loss, Examples(inputs, targets), decay)
    x, steps = rng.normal(size=model.size), 1e-6 * np.eye(model.size)
    differences = [(objective.value(x + h) - objective.value(x - h)) / 2e-6 for h in steps]
    assert objective.evaluate(x)[1] == pytest.approx(differences, abs=1e-6)


@pytest.mark.parametrize("seed", range(10))
def test_xor_is_learnt(seed):
    network = gdcli.train(XOR, "out", hidden=4, seed=seed)
    assert list(gdcli.predict(network, XOR).columns["prediction"]) == XOR["out"]
    assert (network.status, network.rows_held_back) == ("completed", 0)
    assert "Nothing was validated" in network.message


def test_a_classifier_in_any_units_beats_a_linear_model_on_new_rows():
    network, new = gdcli.train(ring(), "place"), ring(seed=1)
    columns = gdcli.predict(network, new).columns
    assert np.mean(columns["prediction"] == new["place"]) > 0.93
    assert columns["probability_in"] + columns["probability_out"] == pytest.approx(1)
    assert (network.task, network.classes) == ("classification", ["in", "out"])
    assert np.sum(network.scores["confusion"]) == network.rows_held_back == 60
    assert network.linear["accuracy"] < 0.75
    assert "beats the linear" in network.message


def test_a_regression_comes_near_its_noise_and_keeps_its_best_epoch():
    network, new = gdcli.train(wave(), "y"), wave(2000, seed=1)
    misses = gdcli.predict(network, new).columns["prediction"] - new["y"]
    assert (network.task, np.std(misses) < 1.1) == ("regression", True)
    losses = [row["validation_loss"] for row in network.trace]
    assert np.argmin(losses) == network.best_cycle < network.epochs - 1
    assert network.scores["loss"] == pytest.approx(min(losses), rel=1e-4)


def test_the_scores_are_those_of_the_predictions_and_of_least_squares():
    data = wave(60)
    network = gdcli.train(data, "y", validation=0, epochs=20)
    misses = gdcli.predict(network, data).columns["prediction"] - data["y"]
    line = np.polyval(np.polyfit(data["x"], data["y"], 1), data["x"]) - data["y"]
    for scores, errors in ((network.scores, misses), (network.linear, line)):
        assert scores["rmse"] == pytest.approx(np.sqrt(np.mean(errors**2)), rel=1e-4)
        assert scores["r2"] == pytest.approx(1 - np.mean(errors**2) / data["y"].var(), abs=1e-4)


def test_it_says_when_it_overfits_or_has_learnt_nothing():
    rng = np.random.default_rng(0)
    noise = {name: rng.normal(size=200) for name in "abcdefghy"}
    message = gdcli.train(noise, "y", epochs=100).message
    assert "learnt nothing" in message
    assert "overfits" in message


def test_a_straight_line_is_not_worth_a_network():
    data = wave() | {"y": 3 * wave()["x"] + np.random.default_rng(5).normal(size=400)}
    assert "beats" not in gdcli.train(data, "y").message


def test_a_seed_repeats_exactly(cli):
    first, again, other = (cli(f"train ring.csv --epochs 3 --json --seed {s}").out for s in "112")
    assert first == again != other


def test_the_report(cli):
    output = cli("train ring.csv --y place --epochs 3 --hidden 8,8 --activation sigmoid")
    for part in ("classification of place", "2-8-8-2, sigmoid", "Training loss Validation loss"):
        assert part in output.text
    for part in ("On 60 held-back rows Accuracy", "linear model", "True \\ predicted in out"):
        assert part in output.text
    assert output.code == 0


def test_the_task_can_be_chosen():
    data = {"x": np.arange(60) % 7, "y": np.arange(60) % 3}
    assert "--task classification" in " ".join(gdcli.train(data, epochs=1).notes)
    assert gdcli.train(data, epochs=1, task="classification").classes == [0, 1, 2]
    assert gdcli.train(XOR, epochs=1, task="regression").task == "regression"


@pytest.mark.parametrize(
    ("name", "cells"),
    [("id", range(7, 907, 3)), ("sample", range(300)), ("who", [f"p{k}" for k in range(300)])],
)
def test_an_id_is_left_out_with_a_note(name, cells):
    network = gdcli.train({name: list(cells), **ring()}, "place", epochs=1)
    assert (network.left_out, network.inputs) == ([name], ["u", "v"])
    assert name in network.notes[0]


def test_labels_come_back_as_written_and_in_order(cli):
    write("a.csv", {"x": [1, 2, 3, 4], "y": ["+1.0", "+1.0", "-1.0", "-1.0"]})
    write("b.csv", {"x": [1, 2, 3, 4], "y": ["versicolor", "virginica", "=b10", "=b9"]})
    Path("a.json").write_text(cli("train a.csv --hidden 4 --json").out)
    Path("b.json").write_text(cli("train b.csv --json").out)
    rows = csv.DictReader(io.StringIO(cli("predict a.json a.csv").out))
    assert [row["prediction"] for row in rows] == ["+1.0", "+1.0", "-1.0", "-1.0"]
    classes = json.loads(Path("b.json").read_text())["classes"]
    assert classes == ["=b9", "=b10", "versicolor", "virginica"]
    assert ",=" not in cli("predict b.json b.csv").out


def test_text_inputs_are_encoded_however_they_are_typed(cli, refusal):
    colours = ["red", "Red ", "green", "blue", "red", "blue"] * 20
    write("a.csv", {"colour": colours, "y": [1, 1, 5, 3, 1, 3] * 20}, ";")
    Path("a.json").write_text(cli("train a.csv --json").out)
    columns = gdcli.predict("a.json", {"Colour": ["GREEN", "red", "", "blue"]}).columns
    assert columns["prediction"] == pytest.approx([5, 1, np.nan, 3], abs=0.05, nan_ok=True)
    write("new.csv", {"n": [1, 2], "colour": ["red", "pink"]})
    message = refusal("predict a.json new.csv")
    assert all(part in message for part in ("line 3", "pink", "never seen", "blue, green, red"))


@pytest.mark.parametrize("top", ["a;b;out\n", "A survey\n\n# of words\na ; b ; out\n", ""])
def test_a_file_of_words_alone(cli, refusal, top):
    rows = "on;on;same\non;off;other\noff;on;other\noff;off;same\n"
    Path("a.csv").write_text(top + rows)
    Path("a.json").write_text(cli("train a.csv --hidden 4 --json").out)
    predicted = csv.DictReader(io.StringIO(cli("predict a.json a.csv").out))
    assert [row["prediction"] for row in predicted] == ["same", "other", "other", "same"]
    Path("a.csv").write_text(top + rows + "on;off\n" + rows)
    assert "2 cells instead of 3" in refusal("train a.csv")


def test_spellings_are_merged_and_a_lone_class_is_pointed_out():
    labels = ["café"] * 20 + ["cafe\u0301", "CAFÉ.", "ｔｅａ", "tae"] + ["tea"] * 20
    network = gdcli.train({"x": np.arange(44) / 3, "y": labels}, epochs=1)
    assert network.classes == ["café", "tae", "tea"]
    assert "tae" in network.notes[-1]


def test_a_good_fit_on_few_held_back_rows_has_learnt():
    x = np.linspace(0, 1, 25)
    assert "nothing" not in gdcli.train({"x": x, "y": x**4}, validation=0.15, epochs=200).message


def test_one_held_back_row_proves_nothing():
    assert "beats" not in gdcli.train(wave(), validation=0.001, epochs=3).message


def test_rare_gaps_drop_their_rows_and_common_ones_are_an_input():
    data = wave(100) | {"z": np.where(np.arange(100) % 2, np.nan, np.arange(100) / 7)}
    data["x"][0] = np.nan
    network = gdcli.train(data, "y", epochs=1)
    assert (network.rows_used, network.rows_dropped) == (99, 1)
    predicted = gdcli.predict(network, {"x": [1, np.nan], "z": [np.nan, 1]}).columns["prediction"]
    assert list(np.isnan(predicted)) == [False, True]


def test_a_saved_network_of_format_1_predicts_what_its_numbers_say():
    saved = json.loads(SAMPLE.read_text())["network"]
    size = saved["inputs"][0]
    outputs = by_hand(saved, [(2.5 - size["mean"]) / size["scale"], 0, 1])
    columns = gdcli.predict(SAMPLE, {"size": [2.5], "colour": ["red"]}).columns
    chances = [columns[f"probability_{level}"][0] for level in ("no", "yes")]
    assert chances == pytest.approx(np.exp(outputs) / np.exp(outputs).sum(), rel=1e-4)
    assert list(columns["prediction"]) == ["yes"]


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ('"format_version": 1', '"format_version": 99', "later release"),
        ('"tanh"', '"exec"', "not the whole output"),
        ('"biases": [', '"biases": [1, ', "not the whole output"),
        ('"completed"', '"diverged"', "failed"),
    ],
)
def test_a_damaged_network_is_refused(refusal, old, new, cause):
    Path("a.json").write_text(SAMPLE.read_text().replace(old, new))
    assert cause in refusal("predict a.json xor.csv")


def test_backpropagation_in_numbers_is_the_chain_rule(cli):
    line = "train xor.csv --task regression --hidden 2 --backprop --lr 0.1 --method sgd --epochs 1"
    step = cli(f"{line} --json").json["backprop"]
    old, new = (
        {(w["source"], w["unit"]): w[k] for w in step["weights"]} for k in ("weight", "new_weight")
    )

    def loss(w):
        signals = step["inputs"] | {"bias": 1}
        h = {u: np.tanh(sum(w[s, u] * v for s, v in signals.items())) for u in ("h1", "h2")}
        return (sum(w[u, "out"] * h[u] for u in h) + w["bias", "out"] - step["target"]) ** 2 / 2

    assert (step["loss"], step["new_loss"]) == pytest.approx((loss(old), loss(new)))
    for key in old:
        slope = (loss(old | {key: old[key] + 1e-7}) - loss(old)) / 1e-7
        assert new[key] == pytest.approx(old[key] - 0.1 * slope, abs=1e-6)
    assert all(part in cli(line).text for part in ("Forward:", "Backward:", "New weight"))


@pytest.mark.parametrize(
    "method", ["gd", "sgd", "momentum", "nesterov", "adagrad", "rmsprop", "cg", "lbfgs"]
)
def test_every_method_learns(method):
    network = gdcli.train(wave(), "y", method=method, hidden=8, epochs=100)
    assert (network.method, network.status, network.scores["r2"] > 0.8) == (
        method,
        "completed",
        True,
    )


def test_rates_schedules_and_batches_are_followed(cli):
    line = "--method sgd --lr 0.1 --schedule inverse --decay 1 --batch-size 160 --epochs 3"
    result = cli(f"train wave.csv {line} --trace t.csv --json").json
    assert [row["rate"] for row in result["trace"]] == pytest.approx([0.1 / 2, 0.1 / 4, 0.1 / 6])
    assert len(Path("t.csv").read_text().splitlines()) == 1 + 3


def test_weight_decay_shrinks_the_weights():
    def size(decay):
        layers = gdcli.train(wave(), weight_decay=decay, epochs=10, validation=0).network["layers"]
        return sum(np.square(layer["weights"]).sum() for layer in layers)

    assert size(0.01) < size(0) / 2


def test_a_comparison_and_a_blow_up(cli):
    line = "train wave.csv --method sgd --method adam --lr sgd=50,adam=0.01 --epochs 5"
    result = cli(f"{line} --json").json
    assert [run["status"] for run in result["runs"]] == ["diverged", "completed"]
    assert (result["method"], result["status"]) == ("adam", "completed")
    assert cli(result["runs"][0]["advice"]["command"].removeprefix("gdcli")).code == 0
    assert cli("train wave.csv --method sgd --lr 50 --epochs 5 --plot").code == 3


def test_ctrl_c_keeps_the_best_weights_so_far():
    def progress(done, most):
        if done == 4:
            raise KeyboardInterrupt

    network = gdcli.train(wave(), progress=progress)
    assert (network.status, network.epochs) == ("interrupted", 4)
    assert np.isfinite(gdcli.predict(network, {"x": [0]}).columns["prediction"]).all()


def test_memory_does_not_grow_with_epochs():
    def peak(epochs):
        tracemalloc.start()
        gdcli.train(XOR, hidden=[200, 200], epochs=epochs)
        return tracemalloc.get_traced_memory()[1], tracemalloc.stop()

    assert peak(300)[0] < 1.1 * peak(60)[0]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("absent.csv --hidden 5000,5000", "limit is 2,000,000"),
        ("xor.csv --hidden 0", "--hidden"),
        ("xor.csv --y nothing", "No column"),
        ("xor.csv --y out --x out", "is the target"),
        ("xor.csv --ignore a --ignore b", "a column to learn from"),
        ("xor.csv --method newton", "too slow"),
        ("xor.csv --activation relux", "Do you mean relu"),
        ("xor.csv --backprop", "smaller --hidden"),
        ("xor.csv --validation 1", "--validation"),
        ("xor.csv --validation 0.5 --lr a=1", "--lr"),
        ("ring.csv --task regression", "holds text"),
        ("wave.csv --task classification", "classes"),
    ],
)
def test_refusals(refusal, line, cause):
    assert cause in refusal(f"train {line}")


@pytest.mark.parametrize(
    "line",
    [
        "xor.csv --hidden 4",
        "ring.csv --x u",
        "wave.csv --xlim -9:9",
        "wave.csv --lr 0.01 --lr 0.1",
        "ring.csv --y u",
    ],
)
def test_every_picture_fits_the_terminal_and_moves(cli, line):
    output = cli(f"train {line} --epochs 3 --json --plot --save-plot a.gif")
    assert max(map(len, output.err.splitlines())) <= 80
    with Image.open("a.gif") as image:
        assert image.n_frames >= 3


def test_the_boundary_parts_the_classes_of_xor():
    network = gdcli.train(XOR, hidden=4)
    boundary, losses = views.figure(network, Style()).panels
    _, ones = (layer for layer in boundary.layers if layer.shape is Shape.CLASS)
    for a, b, out in zip(*XOR.values(), strict=True):
        assert (ones.heights[abs(ones.y - b).argmin(), abs(ones.x - a).argmin()] > 0) == out
    assert list(losses.layers[0].y) == [row["loss"] for row in network.trace]
    assert len(network.figure().axes) == 2
    assert "linear model" in network._repr_html_()
