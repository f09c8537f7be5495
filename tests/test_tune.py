"""Tuning: the search on functions, and the handling of real programs."""

import json
import math
import os
import pty
import random
import shutil
import signal
import subprocess
import sys
import threading
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from tunable import BOX, bowl, is_running, launched, noisy, program, wait_until

import gdcli


@pytest.mark.parametrize(
    "options",
    [{"method": m, "jobs": j} for m in ("model", "spsa", "kw", "sf") for j in (1, 4)],
    ids=str,
)
def test_beats_the_start_within_bounds_and_budget(options):
    calls = []
    result = gdcli.tune(noisy(bowl, 0.5, calls), bounds=BOX, budget=150, **options)
    assert (result.status, result.beats_start) == ("completed", True)
    assert bowl(**result.solution) < 0.3
    assert result.value == pytest.approx(bowl(**result.solution), abs=0.8)
    assert result.stderr > 0
    assert len(calls) == result.evaluations <= 150
    assert all(0 <= call["x"] <= 10 and 0 <= call["y"] <= 1 for call in calls)


@pytest.mark.parametrize(
    ("function", "best"),
    [
        (bowl, 0),
        (lambda x, y: (1 - x / 4) ** 2 + 100 * (y * 2 - (x / 4) ** 2) ** 2, 0),
        (lambda x, y: x - y, -1),
    ],
)
@pytest.mark.parametrize("method", ["model", "spsa"])
def test_no_noise(function, best, method):
    result = gdcli.tune(function, bounds=BOX, method=method)
    assert (result.value, result.stderr) == (pytest.approx(best, abs=1e-7), 0)


@pytest.mark.parametrize(
    ("function", "good"),
    [
        (noisy(lambda x, y: x - 5 * y, 0.3), lambda x, y: x < 0.2 and y > 0.97),
        (noisy(lambda x, y: math.exp(3 * x - 9) - 3 * x + y, 0.1), lambda x, y: abs(x - 3) < 0.4),
        (lambda x, y: bowl(x, y) + random.Random(x + y).gauss(0, 0.3), lambda x, y: bowl(x, y) < 1),
        (noisy(lambda x, y: bowl(x, y) if x < 4.5 else 1 / 0, 0.3), lambda x, y: bowl(x, y) < 0.3),
    ],
    ids=["in a corner", "steep start", "rough but repeatable", "crashes at the start"],
)
@pytest.mark.parametrize("options", [{"budget": 60}, {"method": "spsa"}], ids=str)
def test_awkward_program(function, good, options):
    assert good(**gdcli.tune(function, bounds=BOX, **options).solution)


def test_pure_noise_does_not_beat_the_start():
    assert gdcli.tune(noisy(lambda x, y: 0, 1), bounds=BOX).beats_start is False


@pytest.mark.parametrize("options", [{"budget": 60}, {"method": "spsa"}], ids=str)
def test_maximize_with_integer_and_log_parameters(options):
    calls = []
    score = noisy(lambda rate, n: -((math.log10(rate) + 4) ** 2) - (n - 7) ** 2 / 4, 0.05, calls)
    bounds = {"rate": (1e-6, 1), "n": (0.5, 40)}
    result = gdcli.tune(score, bounds=bounds, log="rate", integer="n", maximize=True, **options)
    assert result.solution == {"rate": pytest.approx(1e-4, rel=0.3), "n": 7}
    assert all(isinstance(call["n"], int) and 1e-6 <= call["rate"] <= 1 for call in calls)


@pytest.mark.parametrize("deviation", [0, 2])
def test_target(deviation):
    result = gdcli.tune(noisy(lambda x: 100 / (1 + x), deviation), bounds={"x": (0, 10)}, target=40)
    assert (result.method, result.meets_target) == ("rm", True)
    assert result.solution["x"] == pytest.approx(1.5, abs=0.03 * deviation + 1e-9)


def test_target_for_yes_or_no_outcomes():
    rng = random.Random(1)
    result = gdcli.tune(
        lambda x: rng.random() < x / 5, bounds={"x": (0, 10)}, target=0.5, budget=600
    )
    assert result.solution["x"] == pytest.approx(2.5, abs=0.4)


@pytest.mark.parametrize("target", [1.1, 5])
def test_target_out_of_reach_is_no_success(target):
    result = gdcli.tune(noisy(lambda x: x, 0.1), bounds={"x": (0, 1)}, target=target)
    assert (result.status, result.solution["x"]) == ("stalled", pytest.approx(1, abs=0.01))


def test_a_target_that_the_budget_does_not_reach_asks_for_more():
    result = gdcli.tune(lambda x: x, bounds={"x": (1, 9)}, x0=2, target=4, budget=20)
    assert result.status == "stalled" and "larger --budget" in result.message


def test_a_number_on_an_earlier_line_gets_a_hint():
    result = gdcli.tune(["printf", "loss: {x}\\ndone"], bounds={"x": (0, 1)}, budget=2)
    assert "--metric NAME" in result.message


def test_target_inside_a_jump_is_no_success():
    assert gdcli.tune(lambda x: 10 * (x > 0.3), bounds={"x": (0, 1)}, target=5).status == "stalled"


@given(
    st.sampled_from([lambda x: 1, lambda x: x > 6, round, lambda x: random.Random(x).random()]),
    st.sampled_from([{}, {"integer": "x"}, {"integer": "x", "log": "x"}]),
    st.sampled_from([{}, {"method": "spsa"}, {"method": "kw"}, {"target": -50}]),
    st.integers(16, 30),
    st.sampled_from([0, 0.5]),
    st.integers(0, 99),
)
def test_a_small_budget_gives_a_true_result(function, kind, aim, budget, flakiness, seed):
    rng, calls = random.Random(seed), []

    def flaky(x):
        calls.append(x)
        return 1 / 0 if rng.random() < flakiness else function(x)

    result = gdcli.tune(flaky, bounds={"x": (0.1, 10)}, budget=budget, seed=seed, **kind, **aim)
    assert result.evaluations == len(calls) <= budget
    assert result.failures or result.status != "undefined"
    assert not result.meets_target


@pytest.mark.parametrize("options", [{"budget": 60}, {"method": "spsa"}], ids=str)
def test_curvature_that_falls_a_millionfold(options):
    result = gdcli.tune(noisy(lambda x: math.exp(x) - 5 * x, 0.1), bounds={"x": (0, 30)}, **options)
    assert result.solution["x"] == pytest.approx(math.log(5), abs=0.3)


def test_arguments_never_meet_a_shell():
    command = [
        *program("print('log'); print('loss:', (x-2)**2); print()"),
        "; touch probe",
        "$(id)",
    ]
    assert gdcli.tune(command, bounds={"x": (0, 5)}, budget=30).solution["x"] == pytest.approx(2)
    assert not Path("probe").exists()


@pytest.mark.parametrize(
    "failure",
    [
        "sys.exit(1)",
        "print('nan')",
        "print('oops')",
        "print(1e300)",
        "print('1:00.5')",
        "time.sleep(60)",
    ],
)
def test_a_failure_costs_one_evaluation(failure):
    code = f"open('n', 'a').write('.')\n{failure} if os.path.getsize('n') == 9 else print((x-2)**2)"
    result = gdcli.tune(program(code), bounds={"x": (0, 5)}, budget=30, timeout=2)
    assert (result.failures, result.solution["x"]) == (1, pytest.approx(2, abs=0.01))


@pytest.mark.parametrize(
    "script",
    [
        "echo 1234567890123; echo 777 > /dev/stdout; echo {x}",
        "echo 1234567890123; echo {x} > /dev/stdout",
        "yes 7 | head -c 300000; yes | head -c 300000 >&2; echo {x}",
        "sleep 60 & echo {x}",
        "echo {x}; exec >&- 2>&-; sleep 0.06",
        "trap '' TERM; kill 0; echo {x}",
    ],
)
def test_the_last_line_is_read_however_it_is_written(script):
    result = gdcli.tune(["sh", "-c", script], bounds={"x": (1, 2)}, budget=16)
    assert (result.start_value, result.failures) == (1.5, 0)


@pytest.mark.parametrize(
    ("script", "value"),
    [
        ("echo loss: 9; echo epoch 3, loss: 1.5, val_loss: 7; echo saved 2 files", 1.5),
        ("echo 'acc=0.9 loss=-2e-3'; yes done | head -c 300000", -0.002),
        ("""echo '{"loss": 4, "best": {"loss": 3}}'; echo '{"time": 8}'""", 4),
        (r"printf 'loss: 9\r\033[1mloss:\033[0m 2\r\n'", 2),
        ("echo 'loss = tensor(0.25)' >&2; echo 7", 0.25),
        ("echo loss: 1; echo loss: nan", None),
        ("echo loss: 1,5", None),
        ("echo train/loss: 1; echo 2", None),
    ],
)
def test_metric(script, value):
    command = ["sh", "-c", script, "{x}"]
    result = gdcli.tune(command, bounds={"x": (1, 2)}, metric="loss", budget=1)
    assert result.to_dict()["value"] == value


def test_jobs_do_not_wait_for_a_slow_run():
    others, rest_are_done = [], threading.Event()

    def slow_at_the_start(x, y):
        if (x, y) == (5, 0.5):
            assert rest_are_done.wait(30)
        others.append(x)
        if len(others) == 11:
            rest_are_done.set()
        return bowl(x, y)

    result = gdcli.tune(slow_at_the_start, bounds=BOX, budget=12, jobs=2)
    assert (result.failures, others[-1], result.beats_start) == (0, 5, True)


def test_report_and_picture(cli):
    line = "tune --bounds x=1:2,idle=0:1 --choice k=e1,e0 --x0 k=e0,x=2 --budget 25 --trace t.csv"
    output = cli(
        f"{line} --plot --save-plot a.svg -- sh -c 'echo {{x}}{{k}}' {{idle}} --key=s3cret"
    )
    report, picture = output.text.split("completed:")
    assert "Mattered: k (" in report
    assert "No clear effect: idle On a bound: x (lower)" in report
    assert "k = e0 output = 1.0" in report
    assert Path("t.csv").read_text().splitlines()[1].startswith("0,,,2.0,0.5,e0,2.0,")
    for drawn in (picture, Path("a.svg").read_text()):
        assert [word in drawn for word in ("best so far", "idle", "e1", "s3cret")] == [1, 1, 1, 0]


@pytest.mark.parametrize("touch", ["read line < /dev/tty", "stty sane < /dev/tty"])
def test_a_program_that_touches_the_terminal_does_not_hang(touch):
    command = ["gdcli", "tune", "--bounds", "x=1:2", "--budget", "16", "--json", "--"]
    command += ["sh", "-c", f"({touch}); echo {{x}}"]
    ours, theirs = pty.openpty()
    take_terminal = "import os, sys; os.login_tty(os.dup(0)); os.dup2(int(sys.argv[1]), 1); "
    take_terminal += "os.execvp('gdcli', sys.argv[2:])"
    with open("result", "w") as file:
        subprocess.run(
            [sys.executable, "-c", take_terminal, str(file.fileno()), *command],
            stdin=theirs,
            pass_fds=[file.fileno()],
            timeout=30,
        )
    os.close(ours)
    os.close(theirs)
    assert json.loads(Path("result").read_text())["start_value"] == 1.5


@pytest.mark.skipif(not shutil.which("timeout"), reason="needs timeout")
@pytest.mark.parametrize("wrapper", [[], ["sh", "-c", '"$@"; true', "sh"]])
@pytest.mark.parametrize("stop", [signal.SIGKILL, signal.SIGHUP, None])
def test_a_child_in_another_process_group_ends_too(wrapper, stop):
    command = ["gdcli", "tune", "--bounds", "x=0:1", *([] if stop else ["--timeout", "0.5"]), "--"]
    command += [*wrapper, "timeout", "60", "sh", "-c", "echo $$ >> pids; exec sleep 60", "{x}"]
    Path("pids").touch()
    with launched(command) as run:
        wait_until(Path("pids").read_text)
        if stop:
            run.send_signal(stop)
        wait_until(lambda: not is_running(Path("pids").read_text().split()[0]))
        run.kill()


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("-- echo {x}", "--bounds"),
        ("--bounds x=0: -- echo {x}", "both sides"),
        ("--bounds x=0:1", "Give the program"),
        ("--bounds x=0:1 -- echo {y}", "no {x}"),
        ("--bounds x=0:1 -- echo {x} {y}", "does not name it"),
        ("--bounds x=0:1 --log x -- echo {x}", "above 0"),
        ("--bounds x=0:1 --budget 3 --method spsa -- echo {x}", "at least 16"),
        ("--bounds x=0:1,y=0:1 --target 1 -- echo {x} {y}", "one parameter"),
        ("--choice k=a -- echo {k}", "two levels"),
        ("--choice k=a,a -- echo {k}", "twice"),
        ("--choice k=a,,b -- echo {k}", "kernel=rbf,poly"),
        ("--choice a,b -- echo {k}", "kernel=rbf,poly"),
        ("--choice k=a,b --bounds k=0:1 -- echo {k}", "in both"),
        ("--choice k=a,b --x0 k=c -- echo {k}", "not among a"),
        ("--choice k=a,b --log k -- echo {k}", "--log names"),
        ("--choice k=a,b --method spsa -- echo {k}", "slopes"),
        ("--bounds x=0:1 --x0 x=a -- echo {x}", "not a number"),
        ("--bounds x=0:1 --x0 nan -- echo {x}", "outside"),
        ("--bounds x=0:1 --metric '' -- echo {x}", "--metric loss"),
        ("--bounds x=0:1 --accept-changes -- echo {x}", "without --journal"),
        ("--bounds x=0:1 -- ./absent {x}", "Cannot run"),
    ],
)
def test_refusal(refusal, line, cause):
    assert cause in refusal(f"tune {line}")
