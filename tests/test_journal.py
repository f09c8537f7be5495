"""A tuning journal: what it keeps, and which searches may go on from it."""

import json
import os
import shutil
import signal
import stat
import subprocess
from contextlib import suppress
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from tunable import BOX, bowl, is_running, launched, noisy, program, wait_until

import gdcli

DATA = Path(__file__).parent / "data"
STORED = DATA / "journal_format_1.jsonl"
UNIT = {"bounds": {"x": (0, 1)}, "journal": "journal"}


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
    command += ["--journal", "journal", "--accept-changes", "--json", "--", *program(code)]
    Path("hang").touch()
    Path("pids").touch()
    with launched(command, stdout=subprocess.PIPE) as first:
        wait_until(lambda: len(Path("pids").read_text().split()) >= 2)
        wait_until(lambda: Path("journal").read_text().count('"at"') >= os.path.getsize("calls"))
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


def resume_stored(**changes):
    options = {"bounds": {"x": (0, 5)}, "budget": 20, "journal": "journal", **changes}
    return gdcli.tune(["echo", "{x}"], **options)


def test_format_1_opens():
    shutil.copy(STORED, "journal")
    result = resume_stored()
    assert (result.resumed, result.start_value, result.method) == (7, 2.5, "model")
    assert result.solution == {"x": 0}
    migrated = STORED.read_text().replace('"format_version": 1', '"format_version": 2')
    assert Path("journal").read_text().startswith(migrated)
    assert resume_stored().resumed == 20


def test_another_commands_journal_is_left_alone():
    shutil.copy(STORED, "journal")
    with pytest.raises(gdcli.InputError, match="different maximize"):
        resume_stored(maximize=True)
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
        assert resume_stored(budget=9).evaluations <= 9


@pytest.mark.parametrize(
    "saved",
    [str.rstrip, lambda text: text.replace("\n", "\r\n\r\n"), lambda text: f"\ufeff{text}"],
)
def test_an_editor_loses_no_run(saved):
    Path("journal").write_bytes(saved(STORED.read_text()).encode())
    assert [resume_stored(budget=8).resumed for _ in range(2)] == [7, 8]


def test_format_2_opens():
    shutil.copy(DATA / "journal_format_2.jsonl", "journal")
    options = {"bounds": {"x": (1, 5)}, "choice": {"unit": ["e1", "e0"]}, "journal": "journal"}
    result = gdcli.tune(["echo", "loss={x}{unit}"], metric="loss", budget=3, **options)
    assert (result.resumed, result.failures, result.start_value) == (3, 1, 30)
    assert result.solution == {"x": 2.25, "unit": "e0"}


def test_budget_jobs_seed_and_method_may_change():
    calls, done = [], 0
    measured = noisy(bowl, 0.2, calls)
    for budget, changes in [
        (7, {}),
        (40, {"method": "spsa", "seed": 5}),
        (45, {"method": "kw"}),
        (70, {"jobs": 3}),
        (110, {"method": "sf"}),
        (20, {}),
    ]:
        result = gdcli.tune(measured, bounds=BOX, budget=budget, journal="journal", **changes)
        assert result.resumed == done
        assert result.evaluations == len(calls) <= max(budget, done)
        assert budget < 40 or bowl(**result.solution) < 0.3
        done = result.evaluations
    assert done > 105


@pytest.mark.parametrize("deviation", [0, 0.2])
@pytest.mark.parametrize("aim", [{}, {"method": "spsa"}, {"target": 4}], ids=str)
def test_a_finished_search_gives_its_result_again(aim, deviation):
    measured = noisy(lambda x: 20 * (x - 0.3) ** 2, deviation)
    first, again = (gdcli.tune(measured, budget=40, **UNIT, **aim) for _ in range(2))
    assert again.resumed == first.evaluations
    assert (again.status, again.method) == (first.status, first.method)
    assert again.solution == pytest.approx(first.solution, abs=1e-7)
    assert again.value == pytest.approx(first.value, abs=1e-7)
    assert again.beats_start == first.beats_start


@pytest.mark.parametrize("edited", ["run.sh", "offset.txt", "b.txt"])
def test_an_edit_is_refused_until_it_is_accepted(edited):
    Path("run.sh").write_text("echo $1 >> $3; echo $1 > $4; echo $1$(cat ${2#*=})\n")
    for name in ("offset.txt", "old.log", "a.txt", "b.txt"):
        Path(name).write_text("1")
    command = ["sh", "run.sh", "{x}", "--offset=offset.txt", "old.log", "new.out", "{k}.txt"]

    def tuned(budget, **options):
        return gdcli.tune(command, choice={"k": ["a", "b"]}, budget=budget, **UNIT, **options)

    tuned(4)
    os.utime(edited)
    assert tuned(6).resumed == 4
    Path(edited).write_text(Path(edited).read_text() + "\n")
    before = Path("journal").read_bytes()
    with pytest.raises(gdcli.InputError, match=f"^{edited} changed.*--accept-changes"):
        tuned(8)
    assert Path("journal").read_bytes() == before
    assert (tuned(8, accept_changes=True).resumed, tuned(9).resumed) == (6, 8)


def test_one_search_at_a_time():
    refusals = []

    def intruding(x):
        with pytest.raises(gdcli.InputError, match="in use") as refusal:
            gdcli.tune(intruding, budget=3, **UNIT)
        refusals.append(refusal)
        return x

    gdcli.tune(intruding, budget=3, **UNIT)
    assert (gdcli.tune(intruding, budget=3, **UNIT).resumed, len(refusals)) == (3, 3)


@pytest.mark.parametrize("is_old", [False, True])
def test_only_its_owner_can_read_it(is_old):
    if is_old:
        shutil.copy(STORED, "journal")
        os.chmod("journal", 0o644)
    resume_stored(budget=1)
    assert stat.S_IMODE(os.stat("journal").st_mode) == 0o600


def test_cut_off_at_any_line_it_resumes_with_the_runs_before():
    measured = noisy(lambda x: 20 * (x - 0.1) ** 2, 0.05)
    gdcli.tune(measured, budget=16, **UNIT)
    lines = Path("journal").read_text().splitlines(keepends=True)
    for count in range(1, len(lines)):
        kept = "".join(lines[:count])
        Path("journal").write_text(kept + lines[count][:20])
        result = gdcli.tune(measured, budget=16, **UNIT)
        assert (result.resumed, result.evaluations) == (kept.count('"at"'), 16)
        assert result.solution["x"] == pytest.approx(0.1, abs=0.1)
