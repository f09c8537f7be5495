"""No file and no result is lost to a redirection, a full disk, a signal or a repeated option."""

import json
import os
import shutil
import signal
import stat
import subprocess
import time
from pathlib import Path

import click
import pytest

import gdcli
from gdcli.cli.app import COMMANDS, app

HALVING = "gdcli minimize x^2 --lr 0.25 --x0 4"
LONG = "gdcli minimize x^2 --lr 1e-2 --x0 4"  # its trace outgrows any buffer
ENDLESS = ["gdcli", "minimize", "(x-1)^2", "--lr", "1e-12", "--x0", "0", "--max-iter", "1e12"]
TUNE = "gdcli tune --bounds a=1:2 --budget 16"
FILES = {"d.csv": "x,y\n1,2\n2,4.1\n3,6\n", "f.txt": "x^2\n", "bin/q.sh": "#!/bin/sh\necho $1\n"}
linux = pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs /dev/full and /proc")


def shell(line):
    return subprocess.run(["bash", "-c", line], capture_output=True, text=True, timeout=60)


def contents():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


@pytest.fixture
def files():
    os.mkdir("bin")
    for name, text in FILES.items():
        Path(name).write_text(text)
    os.chmod("bin/q.sh", 0o755)
    os.link("d.csv", "hard.csv")
    os.symlink("d.csv", "soft.png")
    Path("fit.json").write_text(json.dumps(gdcli.fit("d.csv").to_dict()))


@linux
@pytest.mark.parametrize(
    "output",
    [
        "-",
        "/dev/stdout",
        "/dev/fd/1",
        "/proc/self/fd/1",
        "link",
        "/dev/fd/7 7>&1",
        "/dev/stderr 2>&1",
    ],
)
def test_a_stream_is_written_through(files, output):
    os.symlink("/dev/stdout", "link")
    done = shell(f"(echo a; gdcli predict fit.json d.csv --output {output}; echo z) > all.csv")
    lines = Path("all.csv").read_text().splitlines()
    assert (done.stderr, lines[0], lines[1][:14], lines[5:]) == ("", "a", "x,y,prediction", ["z"])
    assert not Path("-").exists()


@linux
@pytest.mark.parametrize("output", ["-", "/dev/stdout", "/proc/$$/fd/1"])
def test_a_trace_is_appended_before_the_report(output):
    Path("log").write_text("old\n")
    shell(f"exec >> log; {HALVING} --trace {output}; true")
    text = Path("log").read_text()
    assert text.startswith("old\ncycle,rate,precision,x,value,run\n0,0.25,2.0,2.0,4.0,1\n")
    assert ("converged" in text, os.listdir()) == (True, ["log"])


def test_a_named_pipe_stays_one():
    os.mkfifo("pipe")
    os.symlink("pipe", "link")
    done = shell(f"{HALVING} --trace link > /dev/null & cat pipe")
    assert done.stdout.startswith("cycle,")
    assert stat.S_ISFIFO(os.stat("link").st_mode)


def test_a_replaced_file_keeps_its_link_and_mode_and_is_synced_first(monkeypatch):
    name = "n" * 250
    Path(name).write_text("old")
    os.chmod(name, 0o600)
    os.symlink(name, "link")
    synced = []
    monkeypatch.setattr(
        os, "fsync", lambda fd: synced.append((os.fstat(fd).st_size, Path(name).read_text()))
    )
    gdcli.minimize("x^2", lr=0.25, x0=4, trace="link")
    assert synced == [(os.path.getsize(name), "old")]
    assert (os.path.islink("link"), stat.S_IMODE(os.stat(name).st_mode)) == (True, 0o600)


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("gdcli fit d.csv --trace d.csv", "named twice"),
        ("gdcli fit d.csv --trace hard.csv", "same file"),
        ("gdcli fit d.csv --save-plot soft.png", "same file"),
        ("gdcli fit - --trace d.csv < d.csv", "same file as stdin"),
        ("gdcli fit /dev/stdin --trace d.csv < d.csv", "same file"),
        ("gdcli fit d.csv --trace /dev/fd/3 3>> d.csv", "same file"),
        ("gdcli fit d.csv --json >> d.csv", "stdout is the same file"),
        ("gdcli minimize - --trace f.txt < f.txt", "stdin"),
        ("gdcli derive - --save-plot soft.png < d.csv", "stdin"),
        ("gdcli predict - d.csv --output fit.json < fit.json", "stdin"),
        ("gdcli predict fit.json - < d.csv >> d.csv", "stdin"),
        (f"{HALVING} --json --trace f.txt >> f.txt", "destroy the other"),
        (f"{HALVING} --trace p.png --save-plot ./p.png", "destroy the other"),
        (f"{HALVING} --trace /dev/fd/3 --save-plot p.png", "not open"),
        (f"{HALVING} --trace - --json", "stdout to itself"),
        (f"{HALVING} --save-plot -", ".png"),
        (f"{HALVING} --trace ''", "Cannot write"),
        (f"{HALVING} --trace absent/t.csv --save-plot p.png", "Cannot write absent/t.csv"),
        (f"{TUNE} --trace bin/q.sh -- sh bin/q.sh {{a}}", "destroy the input"),
        (f"{TUNE} --trace bin/q.sh -- sh -c 'sh bin/q.sh {{a}}'", "destroy the input"),
        (f"PATH=bin:$PATH {TUNE} --trace bin/q.sh -- env q.sh {{a}}", "destroy the input"),
        (f"{TUNE} --trace d.csv -- bin/q.sh {{a}} --data=d.csv", "destroy the input"),
        (f"{TUNE} --save-plot soft.png -- bin/q.sh {{a}} -fd.csv", "destroy the input"),
        (f"{TUNE} -- bin/q.sh {{a}} >> bin/q.sh", "destroy the input"),
        (f"{TUNE} --journal j --trace j -- echo {{a}}", "named twice"),
        (f"{TUNE} --journal - -- echo {{a}}", "must be a file"),
        (f"{TUNE} --journal /dev/null -- echo {{a}}", "must be a file"),
        ("gdcli minimize - <&-", "Cannot read"),
        ("gdcli fit - <&-", "Cannot read"),
    ],
)
def test_refused_with_every_file_as_it_was(files, line, cause):
    before = contents()
    done = shell(line)
    assert (done.returncode, contents()) == (2, before)
    assert cause in done.stderr


def test_python_refuses_an_output_that_is_read(files):
    with pytest.raises(gdcli.InputError, match="destroy the input"):
        gdcli.fit(Path("d.csv"), trace="hard.csv")
    with pytest.raises(gdcli.InputError, match="destroy the input"):
        gdcli.tune(["sh", Path("bin/q.sh"), "{a}"], bounds={"a": (0, 1)}, trace="bin/q.sh")


@pytest.mark.parametrize(
    "line",
    [
        f"{HALVING} --trace /dev/null > /dev/null < /dev/null",
        f"{HALVING} --trace /dev/stderr > log 2>&1",
        f"{TUNE} -- sh -c 'echo {{a}} > /dev/stdout' - > log",
        "gdcli predict fit.json d.csv --output new.csv >&- 2>&- <&-",
    ],
)
def test_harmless_sharing_is_allowed(files, line):
    assert shell(line).returncode == 0


@linux
@pytest.mark.parametrize(
    "line",
    [
        f"{HALVING} --json --trace full.png",
        f"{LONG} --json --trace full.png",
        f"{HALVING} --json --save-plot full.png",
        f"{TUNE} --json --trace full.png -- echo {{a}}",
        "gdcli fit d.csv --json --trace full.png",
        "gdcli predict fit.json d.csv --json --output full.png",
    ],
)
def test_the_result_outlives_a_full_disk(files, line):
    os.symlink("/dev/full", "full.png")
    done = shell(line)
    assert json.loads(done.stdout)["status"] in ("converged", "completed")
    assert done.returncode == 2
    assert done.stderr == "Error: Cannot write full.png: No space left on device.\n"


def test_a_failed_trace_leaves_the_old_file():
    Path("t.csv").write_text("old")
    done = shell(f"ulimit -f 1; {LONG} --trace t.csv 2>&1")
    assert "converged" in done.stdout
    assert done.stdout.endswith("Error: Cannot write t.csv: File too large.\n")
    assert (done.returncode, contents()) == (2, {Path("t.csv"): b"old"})


def test_the_result_outlives_the_reader_of_a_trace():
    done = shell("gdcli minimize x^2 --lr 1e-3 --x0 4 --json --trace >(head -c 1 > /dev/null)")
    assert (json.loads(done.stdout)["status"], done.returncode) == ("converged", 2)


def test_the_result_outlives_the_journal_which_still_resumes():
    line = f"{TUNE}0 --json --journal j -- sh -c 'echo {{a}}e-$(($$ % 2))'"
    done = shell(f"ulimit -f 1; {line}")
    assert (json.loads(done.stdout)["status"], done.returncode) == ("completed", 2)
    assert "Cannot write the rest of the journal j" in done.stderr
    assert json.loads(shell(line).stdout)["resumed"] > 3


@linux
def test_python_returns_the_result_and_warns():
    with pytest.warns(UserWarning, match="Cannot write /dev/full"):
        assert gdcli.minimize("(x-2)^2", trace="/dev/full").solution == {"x": 2}


@pytest.mark.parametrize("as_json", ["", "--json"])
def test_files_outlive_a_closed_stdout(as_json):
    done = shell(f"{HALVING} {as_json} --trace t.csv --save-plot a.svg --save-plot b.png >&-")
    assert done.stderr == "Error: Cannot print the result: Bad file descriptor.\n"
    assert (done.returncode, sorted(os.listdir())) == (2, ["a.svg", "b.png", "t.csv"])
    assert "converged" not in Path("t.csv").read_text()


def test_a_closed_stderr_costs_only_the_messages():
    assert json.loads(shell(f"{HALVING} --json --plot 2>&-").stdout)["status"] == "converged"
    done = shell("gdcli minimize x^ --json 2>&-")
    assert (done.returncode, json.loads(done.stdout)["status"]) == (2, "error")


def wait_for_rows():
    deadline = time.monotonic() + 60
    while not any(path.stat().st_size for path in Path().glob("*.part")):
        assert time.monotonic() < deadline
        time.sleep(0.01)


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_a_signal_prints_the_best_point_and_keeps_the_trace(stop):
    with subprocess.Popen([*ENDLESS, "--json", "--trace", "t.csv"], stdout=subprocess.PIPE) as run:
        wait_for_rows()
        while run.poll() is None and not Path("t.csv").exists():  # `timeout` sends it twice
            run.send_signal(stop)
            time.sleep(0.002)
        result = json.load(run.stdout)
    assert (run.returncode, result["status"]) == (130, "interrupted")
    assert result["solution"]["x"] > 0
    assert os.listdir() == ["t.csv"]


@pytest.mark.skipif(not shutil.which("nohup"), reason="needs nohup")
def test_nohup_is_respected():
    command = ["nohup", *ENDLESS[:-1], "50000", "--json", "--trace", "t.csv"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as run:
        wait_for_rows()
        run.send_signal(signal.SIGHUP)
        assert json.load(run.stdout)["cycle"] == 49_999


def single_options():
    for name in COMMANDS:
        for option in app.get_command(click.Context(app), name).params:
            if isinstance(option, click.Option) and not (option.multiple or option.is_flag):
                yield name, option.opts[0]


@pytest.mark.parametrize(("command", "option"), list(single_options()))
def test_a_repeated_option_is_refused(refusal, command, option):
    assert f"{option} is given 2 times" in refusal(f"{command} {option} 1 {option}=2 a")


def test_repeats_that_have_a_meaning(cli):
    output = cli("minimize -x+x^2+y^2 --bounds x=1:2 --bounds y=3:4 --json --json")
    assert output.json["solution"] == {"x": 1, "y": 3}
    assert cli("tune --bounds a=1:2 --budget 16 -- sh -c 'echo {a}' --seed 1 --seed 2").code == 0
