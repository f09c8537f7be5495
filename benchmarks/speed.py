"""Whole-command time and memory, as ratios to the script that a user would write instead.

python benchmarks/speed.py [WORD...]

Runs the jobs whose names hold one of the words, or all. The peers are in peers/ and need the
`bench` extra; gnuplot is used where it is installed. A first run has an empty formula cache.
Each figure is the median of runs that take turns with the peer's.
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from functools import cache
from pathlib import Path
from statistics import median
from typing import NamedTuple

import jobs

GDCLI = str(Path(sys.executable).with_name("gdcli"))


class Run(NamedTuple):
    seconds: float
    peak_bytes: int
    output: str


def run(command, cache_folder="cache", stdin=os.devnull):
    environment = {**os.environ, "GDCLI_CACHE_DIR": cache_folder}
    environment.pop("PYTHONDONTWRITEBYTECODE", None)
    with open(stdin) as source, tempfile.TemporaryFile("w+") as output:
        began = time.perf_counter()
        child = subprocess.Popen(command, stdin=source, stdout=output, env=environment)
        usage = os.wait4(child.pid, 0)[2]
        seconds = time.perf_counter() - began
        output.seek(0)
        return Run(
            seconds, usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024), output.read()
        )


def first_run(command):
    with tempfile.TemporaryDirectory() as empty:
        return run(command, empty)


def compare(job):
    table, api = [GDCLI, *job.arguments], [sys.executable, "-c", f"import gdcli; gdcli.{job.call}"]
    answer = run([*table, "--json"])
    result, peer = json.loads(answer.output), run(job.peer)
    ours, theirs = result.get("rss", result["value"]), float(peer.output.split()[-1])
    run(table)
    ways = [(first_run, table), (run, table), (run, [*table, "--json"]), (run, api)]
    rounds = [
        [run(job.peer).seconds, *(how(command).seconds for how, command in ways)]
        for _ in range(7 if peer.seconds < 1.5 else 3)
    ]
    seconds, *others = map(median, zip(*rounds, strict=True))
    verdict = (
        "same" if abs(ours - theirs) <= 1e-7 * max(abs(theirs), 1) else f"{ours / theirs - 1:+.1e}"
    )
    verdict = "better" if ours < theirs and verdict != "same" else verdict
    if job.has_coefficients:
        pairs = zip(result["solution"].values(), map(float, peer.output.split()), strict=True)
        verdict = f"within {max(abs(own / other - 1) for own, other in pairs):.0e}"
    verdict = verdict if result["status"] in ("converged", "completed") else result["status"]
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


def main(*words):
    def chosen(name):
        return not words or any(word in name for word in words)

    print("| Job | Peer, s | First run | Repeat | `--json` | API | Targets | Memory | Answer |")
    print("|---|--:|--:|--:|--:|--:|---|--:|---|")
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        for job in jobs.JOBS:
            if chosen(job.name) and shutil.which(job.peer[0]):
                subprocess.run([sys.executable, jobs.__file__, job.name], check=True)
                print(compare(job), flush=True)
        if chosen("cycles"):
            cycles()


if __name__ == "__main__":
    main(*sys.argv[1:])
