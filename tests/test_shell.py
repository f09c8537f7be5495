"""The real command, in pipes, terminals and bad weather."""

import csv
import importlib
import os
import re
import stat
import subprocess
import sys
from pathlib import Path

import pytest

from gdcli.formula import cache

FIRST = "gdcli minimize 'x**3-2*x**2+6' --lr 0.1 --x0 2"


def shell(line, **environment):
    environment = {**os.environ, **environment}
    return subprocess.run(["bash", "-c", line], capture_output=True, text=True, env=environment)


def imported(line):
    return set(re.findall(r"\| +(\w+)$", shell(line, PYTHONPROFILEIMPORTTIME="1").stderr, re.M))


@pytest.mark.parametrize("columns", ["40", "80"])
def test_no_number_is_clipped(columns):
    shown = shell(FIRST, COLUMNS=columns, FORCE_COLOR="1", TERM="xterm").stdout
    shown = re.sub(r"\x1b\[[\d;]*m", "", shown)
    assert max(map(len, shown.splitlines())) <= int(columns)
    assert set(re.findall(r"\d\.\d{16}", shell(FIRST).stdout)) <= set(shown.split())


def test_colour():
    assert "\x1b[1;32m" in shell(FIRST, FORCE_COLOR="1", TERM="xterm").stdout
    assert "32m" not in shell(FIRST, FORCE_COLOR="1", TERM="xterm", NO_COLOR="1").stdout
    assert "\x1b" not in shell(FIRST).stdout


def test_terminal_without_utf_8():
    done = shell("gdcli minimize '(θ-1)^2' --lr 0.1 --x0 3 --plot", PYTHONIOENCODING="ascii")
    assert (done.returncode, done.stderr) == (0, "")
    assert "\\u28" not in done.stdout


@pytest.mark.parametrize("option", ["", "--json", "--trace /dev/stdout"])
def test_closed_pipe(option):
    done = shell(
        f"gdcli minimize x^2 --lr 1e-4 --x0 1 --max-iter 9999 --rows all {option} | head -c 9"
    )
    assert (len(done.stdout), done.stderr) == (9, "")


def test_stdin():
    assert '"x": 2.0' in shell("echo '(x-2)^2' | gdcli minimize - --json").stdout
    assert "at a = 3:" in shell("printf '1 3\\n2 6\\n' | gdcli fit - --model y=a*x").stdout


def test_trace_holds_every_row(cli):
    result = cli("minimize x^2+y^2 --lr 0.25 --x0 4 --trace t.csv --json").json
    rows = list(csv.DictReader(Path("t.csv").read_text().splitlines()))
    assert len(rows) == result["cycle"] + 1 > len(result["trace"]) == 25
    assert (rows[1]["x"], rows[1]["value"]) == ("1.0", "2.0")


def test_error_as_json(cli):
    output = cli("minimize x^2 --no-such --json")
    assert (output.code, output.json["status"]) == (2, "error")
    assert output.json["message"] in output.err


def test_repeat_imports_nothing_heavy():
    shell(FIRST)
    loaded = imported(FIRST.replace("0.1", "0.2"))
    assert "click" in loaded
    assert loaded.isdisjoint({"sympy", "numpy", "matplotlib", "plotille", "pyarrow"})
    assert "rich" not in imported(f"{FIRST} --json")


def test_cache_is_private_and_damage_changes_nothing():
    expected = shell(FIRST, GDCLI_CACHE_DIR="cache").stdout
    entries = list(Path("cache").iterdir())
    assert {stat.S_IMODE(path.stat().st_mode) for path in (Path("cache"), *entries)} == {
        0o700,
        0o600,
    }
    for path in entries:
        path.write_bytes(path.read_bytes()[:-5])
    assert shell(FIRST, GDCLI_CACHE_DIR="cache").stdout == expected
    assert shell(FIRST, GDCLI_CACHE_DIR="/dev/null/cache").stdout == expected


def test_parallel_runs_share_a_cache():
    done = shell(
        f"for i in 1 2 3 4 5 6; do {FIRST} --rows 0 --json & done; wait", GDCLI_CACHE_DIR="c"
    )
    lines = done.stdout.splitlines()
    assert (len(lines), len(set(lines)), done.stderr) == (6, 1, "")


def test_cache_is_bounded(monkeypatch):
    monkeypatch.setenv("GDCLI_CACHE_DIR", ".")
    monkeypatch.setattr(cache, "MAX_BYTES", 200_000)
    for key in range(9):
        cache.cached(str(key), lambda: bytes(60_000))
    assert len(os.listdir()) == 3


def test_completion():
    words = {"COMP_WORDS": "gdcli minimize x --method ne", "COMP_CWORD": "4"}
    done = shell("gdcli", _GDCLI_COMPLETE="bash_complete", **words)
    assert done.stdout.split() == ["plain,nesterov", "plain,newton"]


def test_version():
    done = subprocess.run(
        [sys.executable, "-m", "gdcli", "--version"], capture_output=True, text=True
    )
    assert re.fullmatch(r"gdcli, version \d+\.\d+\.\d+\n", done.stdout)


@pytest.mark.parametrize("name", ["minimize", "fit", "train", "predict", "tune", "derive"])
def test_help_lists_every_option_once(cli, name):
    command = importlib.import_module(f"gdcli.cli.{name}").command
    listed = re.findall(r"^  (--[\w-]+)", cli(f"{name} --help").out, re.MULTILINE)
    options = [param.opts[0] for param in command.params if param.opts[0].startswith("--")]
    assert sorted(listed) == sorted([*options, "--help"])
