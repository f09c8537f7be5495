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
import time
from contextlib import suppress
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import gdcli

BOX = {"x": (0, 10), "y": (0, 1)}
STORED = Path(__file__).parent / "data" / "journal_format_1.jsonl"


def bowl(x, y):
    return (x - 3) ** 2 + 20 * (y - 0.8) ** 2


def noisy(function, deviation, calls=None):
    rng = random.Random(0)

    def measured(**setting):
        if calls is not None:
            calls.append(setting)
        return function(**setting) + rng.gauss(0, deviation)

    return measured


def program(code):
    return [
        sys.executable,
        "-S",
        "-c",
        f"import os, sys, time; x = float(sys.argv[1])\n{code}",
        "{x}",
    ]


def wait_until(condition):
    for _ in range(1000):
        if condition():
            return
        time.sleep(0.02)
    pytest.fail("It never happened.")


def is_running(pid):
    state = subprocess.run(["ps", "-o", "stat=", "-p", pid], capture_output=True, text=True).stdout
    return bool(state.strip()) and "Z" not in state


@pytest.mark.parametrize("options", [{}, {"method": "kw"}, {"method": "sf"}, {"jobs": 4}], ids=str)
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
def test_no_noise(function, best):
    result = gdcli.tune(function, bounds=BOX)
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
def test_awkward_program(function, good):
    assert good(**gdcli.tune(function, bounds=BOX).solution)


def test_pure_noise_does_not_beat_the_start():
    assert gdcli.tune(noisy(lambda x, y: 0, 1), bounds=BOX).beats_start is False


def test_maximize_with_integer_and_log_parameters():
    calls = []
    score = noisy(lambda rate, n: -((math.log10(rate) + 4) ** 2) - (n - 7) ** 2 / 4, 0.05, calls)
    bounds = {"rate": (1e-6, 1), "n": (0.5, 40)}
    result = gdcli.tune(score, bounds=bounds, log="rate", integer="n", maximize=True)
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


def test_target_inside_a_jump_is_no_success():
    assert gdcli.tune(lambda x: 10 * (x > 0.3), bounds={"x": (0, 1)}, target=5).status == "stalled"


@given(
    st.sampled_from([lambda x: 1, lambda x: x > 6, round, lambda x: random.Random(x).random()]),
    st.sampled_from([{}, {"integer": "x"}, {"integer": "x", "log": "x"}]),
    st.sampled_from([{}, {"method": "kw"}, {"target": -50}]),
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


def test_curvature_that_falls_a_millionfold():
    result = gdcli.tune(noisy(lambda x: math.exp(x) - 5 * x, 0.1), bounds={"x": (0, 30)})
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


def test_persistent_failure_shows_the_error_and_is_retried_once_mended():
    command = program("print(x * float(open('factor').read()))")
    options = {"bounds": {"x": (1, 5)}, "budget": 20, "journal": "journal"}
    result = gdcli.tune(command, **options)
    assert (result.status, result.evaluations) == ("undefined", 10)
    assert "FileNotFoundError" in result.message
    Path("factor").write_text("2")
    assert gdcli.tune(command, **options).value == 2


@pytest.mark.parametrize("stop", [signal.SIGKILL, signal.SIGTERM])
@pytest.mark.parametrize("jobs", ["1", "2"])
def test_resume_repeats_nothing_and_leaves_no_child(stop, jobs):
    code = """
if os.path.exists('calls') and os.path.getsize('calls') >= 12 and os.path.exists('hang'):
    os.fork()
    print(os.getpid(), file=open('pids', 'a'), flush=True)
    time.sleep(60)
open('calls', 'a').write('.')
print((x - 2)**2 + os.urandom(1)[0] / 999)
"""
    command = ["gdcli", "tune", "--bounds", "x=0:5", "--budget", "30", "--jobs", jobs]
    command += ["--journal", "journal", "--json", "--", *program(code)]
    Path("hang").touch()
    Path("pids").touch()
    with subprocess.Popen(command, stdout=subprocess.PIPE) as first:
        wait_until(lambda: len(Path("pids").read_text().split()) >= 2)
        wait_until(lambda: Path("journal").read_text().count("\n") > os.path.getsize("calls"))
        first.send_signal(stop)
        output = first.stdout.read()
    if stop == signal.SIGTERM:
        assert (first.returncode, json.loads(output)["status"]) == (130, "interrupted")
    wait_until(lambda: not any(map(is_running, Path("pids").read_text().split())))
    Path("hang").unlink()
    with open("journal", "a") as journal:
        journal.write('{"at": {"x": 2.')
    result = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
    assert result["resumed"] >= 12
    assert result["evaluations"] == os.path.getsize("calls") <= 30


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
    with subprocess.Popen(command) as run:
        wait_until(Path("pids").read_text)
        if stop:
            run.send_signal(stop)
        wait_until(lambda: not is_running(Path("pids").read_text().split()[0]))
        run.kill()


def resume_stored(**changes):
    options = {"bounds": {"x": (0, 5)}, "budget": 20, "journal": "journal", **changes}
    return gdcli.tune(["echo", "{x}"], **options)


def test_format_1_opens():
    shutil.copy(STORED, "journal")
    result = resume_stored()
    assert result.resumed >= 3
    assert result.start_value == 2.5


def test_another_commands_journal_is_left_alone():
    shutil.copy(STORED, "journal")
    with pytest.raises(gdcli.InputError, match="different budget"):
        resume_stored(budget=21)
    assert Path("journal").read_bytes() == STORED.read_bytes()
    Path("journal").write_text("notes")
    with pytest.raises(gdcli.InputError, match="not a gdcli journal"):
        resume_stored()
    assert Path("journal").read_text() == "notes"


@given(
    st.integers(0, 600),
    st.integers(0, 8),
    st.sampled_from([b"", b"null", b"[]", b"e999", b"\n", b"\xff", b'"', b"9" * 300]),
)
def test_any_damage_gives_a_result_or_a_clear_error(start, length, patch):
    content = STORED.read_bytes()
    Path("journal").write_bytes(content[:start] + patch + content[start + length :])
    with suppress(gdcli.InputError):
        assert resume_stored().evaluations <= 20


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("-- echo {x}", "--bounds"),
        ("--bounds x=0: -- echo {x}", "both sides"),
        ("--bounds x=0:1", "Give the program"),
        ("--bounds x=0:1 -- echo {y}", "no {x}"),
        ("--bounds x=0:1 -- echo {x} {y}", "does not name it"),
        ("--bounds x=0:1 --log x -- echo {x}", "above 0"),
        ("--bounds x=0:1 --budget 3 -- echo {x}", "at least 16"),
        ("--bounds x=0:1,y=0:1 --target 1 -- echo {x} {y}", "one parameter"),
        ("--bounds x=0:1 -- ./absent {x}", "Cannot run"),
    ],
)
def test_refusal(refusal, line, cause):
    assert cause in refusal(f"tune {line}")
