"""The two classic worked examples, to the last bit."""

import csv
from pathlib import Path

import pytest

CUBIC = "minimize 'x**3-2*x**2+6' --x0 3"


def rows(name, **wanted):
    with open(Path(__file__).parent / "data" / name) as file:
        return [row for row in csv.DictReader(file) if wanted.items() <= row.items()]


@pytest.mark.parametrize("rate", ["0.01", "0.1", "0.191"])
def test_cubic_table(cli, rate):
    expected = rows("cubic_tables.csv", rate=rate)
    trace = cli(f"{CUBIC} --lr {rate} --rows 20 --json").json["trace"]
    assert [(r["cycle"], r["solution"]["x"], f"{r['precision']:.16f}") for r in trace] == [
        (int(r["cycle"]), float(r["minimum"]), r["precision"]) for r in expected
    ]


def test_one_command_prints_all_three_tables(cli):
    text = cli(f"{CUBIC} --lr 0.01 --lr 0.1 --lr 0.191").text
    expected = rows("cubic_tables.csv")
    assert len(expected) == 60
    assert [row for row in expected if " ".join(row.values()) not in text] == []


@pytest.mark.parametrize("alpha", ["18", "24"])
def test_single_weight_table(cli, alpha):
    trace = cli(f"fit --input 0.2 --target 8 --alpha {alpha} --json").json["trace"]
    fields = ("cycle", "weight", "prediction", "error", "derivative")
    assert [[*(row[field] for field in fields), row["solution"]["w"]] for row in trace] == [
        [float(row[field]) for field in (*fields, "new_weight")]
        for row in rows("single_weight.csv", alpha=alpha)
    ]


def test_seven_slopes(cli):
    places = " ".join(f"--at {w}" for w in (10, 30, 35, 40, 45, 50, 70))
    result = cli(f"derive '(0.2*w-8)^2' {places} --json").json
    assert result["gradient"] == {"w": "0.08*w - 3.2"}
    slopes = [point["gradient"]["w"] for point in result["points"]]
    assert slopes == pytest.approx([-2.4, -0.8, -0.4, 0, 0.4, 0.8, 2.4], abs=1e-15)


def test_alpha_35_is_trapped_by_rounding_and_the_advice_works(cli):
    output = cli("fit --input 0.2 --target 8 --alpha 35 --json")
    result = output.json
    assert (output.code, result["status"]) == (3, "oscillating")
    assert "not a blow-up" in result["message"]
    assert (result["advice"]["stable_below"], result["advice"]["best_lr"]) == (50, 25)
    assert cli(result["advice"]["command"].removeprefix("gdcli")).code == 0


@pytest.mark.parametrize(
    ("options", "status", "weight"),
    [
        ("--target 8 --alpha 35 --round none", "converged", 40),
        ("--target 8 --alpha 50", "oscillating", None),
        ("--target 8 --alpha 60", "diverged", None),
        ("--target 0.004 --alpha 18", "converged", 0.02),
        ("--target 8", "converged", 40),
        ("--target 8 --method hot-cold --lr 1", "converged", 40),
    ],
)
def test_single_weight_verdicts(cli, options, status, weight):
    result = cli(f"fit --input 0.2 {options} --json").json
    assert result["status"] == status
    assert weight is None or result["solution"]["w"] == pytest.approx(weight, rel=2e-3)


def test_header_states_the_rounding(cli):
    assert "rounded to 4 decimals" in cli("fit --input 0.2 --target 8.1250 --alpha 18").text


def test_layer_of_several_inputs_and_outputs(cli):
    w = cli("fit --input 1 --input 2 --target 3 --target -4 --alpha 0.1 --json").json["solution"]
    assert w["w1_1"] + 2 * w["w1_2"] == pytest.approx(3, abs=0.005)
    assert w["w2_1"] + 2 * w["w2_2"] == pytest.approx(-4, abs=0.005)
