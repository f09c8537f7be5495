"""Whole-command time and memory, as ratios to the script that a user would write instead.

python benchmarks/speed.py [WORD...]

Runs the jobs whose names hold one of the words, or all. The peers are in peers/ and need the
`bench` extra; gnuplot and PyTorch are used where they are installed.
A first run has an empty formula cache. Each figure is the median of runs that take turns with the
peer's. On a busy machine, set GDCLI_PROCESSOR_TIME to count that in place of the clock.
"""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from statistics import median
from typing import NamedTuple

import jobs

GDCLI = str(Path(sys.executable).with_name("gdcli"))
TAIL = 2_000  # bytes


class Run(NamedTuple):
    seconds: float
    peak_bytes: int
    output: str  # its end


def run(command, cache_folder="cache", stdin=os.devnull, kept=None):
    """`kept` names a file for all of its output."""
    environment = {**os.environ, "GDCLI_CACHE_DIR": cache_folder}
    environment.pop("PYTHONDONTWRITEBYTECODE", None)
    with open(stdin) as source, open(kept, "wb+") if kept else tempfile.TemporaryFile() as output:
        began = time.perf_counter()
        child = subprocess.Popen(command, stdin=source, stdout=output, env=environment)
        usage = os.wait4(child.pid, 0)[2]
        seconds = time.perf_counter() - began
        output.seek(max(0, output.seek(0, os.SEEK_END) - TAIL))
        peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
        is_busy = "GDCLI_PROCESSOR_TIME" in os.environ
        seconds = usage.ru_utime + usage.ru_stime if is_busy else seconds
        return Run(seconds, peak, output.read().decode(errors="replace"))


def first_run(command):
    with tempfile.TemporaryDirectory() as empty:
        return run(command, empty)


def agreement(pairs):
    """Of our numbers with the peer's: a least value, or else coefficients."""
    if len(pairs) > 1:
        return f"within {max(abs(ours / theirs - 1) for ours, theirs in pairs):.0e}"
    ((ours, theirs),) = pairs
    if abs(ours - theirs) <= 1e-7 * max(abs(theirs), 1):
        return "same"
    return "better" if ours < theirs else f"{ours / theirs - 1:+.1e}"


def compare(job):
    table, api = [GDCLI, *job.arguments], [sys.executable, "-c", f"import gdcli; gdcli.{job.call}"]
    peer, answer = run(job.peer), run([*table, "--json"], kept="result.json")
    status, *ours = run([sys.executable, jobs.__file__, job.name, "result.json"]).output.split()
    pairs = zip(ours, peer.output.split()[-len(ours) :], strict=True)
    verdict = agreement([(float(own), float(other)) for own, other in pairs])
    run(table)
    ways = [(first_run, table), (run, table), (run, [*table, "--json"]), (run, api)]
    rounds = [
        [run(job.peer).seconds, *(how(command).seconds for how, command in ways)]
        for _ in range(7 if peer.seconds < 1.5 else 3)
    ]
    seconds, *others = map(median, zip(*rounds, strict=True))
    verdict = verdict if status in ("converged", "completed") else status
    ratios = " | ".join(f"{other / seconds:.2f}" for other in others)
    memory = answer.peak_bytes / peer.peak_bytes
    return f"| {job.name} | {seconds:.2f} | {ratios} | {job.targets} | {memory:.2f} | {verdict} |"


@cache
def long_run(cycles, *options):
    arguments = ["minimize", "x**3-2*x**2+6", "--x0", "2", "--lr", "1e-9", "--json"]
    return run([GDCLI, *arguments, "--max-iter", str(cycles), *options])


def cycles():
    long_run(10)
    short, long = long_run(100_000), long_run(10_000_000)
    traced = long_run(10_000_000, "--trace", "trace.csv")
    print(f"\nOne cycle, guard included: {(long.seconds - short.seconds) / 9.9:.2f} µs")
    growth = [f"{each.peak_bytes / short.peak_bytes:.2f}" for each in (long, traced)]
    print("Memory at 10,000,000 cycles over 100,000: {}, and {} with --trace".format(*growth))


def growth(names):
    print("\n| Formula | Size | First run, s | MB | Repeat, s | MB |\n|---|--:|--:|--:|--:|--:|")
    for name in names:
        arguments, *sizes = jobs.GROWING[name]
        for size in sizes:
            text, *options = arguments(size)
            Path("formula.txt").write_text(text)
            with tempfile.TemporaryDirectory() as empty:
                runs = [run([GDCLI, "minimize", "-", *options], empty, "formula.txt") for _ in "12"]
            assert all("converged" in one.output for one in runs)
            cells = " | ".join(f"{one.seconds:.1f} | {one.peak_bytes / 1e6:.0f}" for one in runs)
            print(f"| {name} | {size:,} | {cells} |", flush=True)


def main(*words):
    def chosen(name):
        return not words or any(word in name for word in words)

    print("| Job | Peer, s | First run | Repeat | `--json` | API | Targets | Memory | Answer |")
    print("|---|--:|--:|--:|--:|--:|---|--:|---|")
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        for job in jobs.JOBS:
            if chosen(job.name) and shutil.which(job.peer[0]) and find_spec(job.needs):
                subprocess.run([sys.executable, jobs.__file__, job.name], check=True)
                print(compare(job), flush=True)
        if growing := [*filter(chosen, jobs.GROWING)]:
            growth(growing)
        if chosen("cycles"):
            cycles()


if __name__ == "__main__":
    main(*sys.argv[1:])
