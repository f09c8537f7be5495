"""Tuning on a Dask cluster, which each test starts for itself on the loopback address."""

import json
import os
import signal
import socket
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path
from typing import NamedTuple

import pytest
from tunable import is_running, launched, program, wait_until

import gdcli

# A run waits for as long as the file `hold` is there, and says where it does so.
HELD = """
if os.path.exists('hold'):
    print(os.getpid(), os.environ['WORKER'], file=open('held', 'a'), flush=True)
while os.path.exists('hold'):
    time.sleep(0.02)
print((x - 2)**2)
"""


class Cluster(NamedTuple):
    address: str
    scheduler: subprocess.Popen
    workers: list[subprocess.Popen]


@pytest.fixture
def cluster(in_empty_folder):
    with ExitStack() as stack:

        def start(*words, **variables):
            command = [
                sys.executable,
                "-m",
                "dask",
                *words,
                "--host",
                "127.0.0.1",
                "--no-dashboard",
            ]
            command += ["--dashboard-address", "127.0.0.1:0", "--scheduler-file", "cluster.json"]
            process = launched(command, stderr=subprocess.DEVNULL, env=os.environ | variables)
            stack.enter_context(process)
            stack.callback(process.kill)
            return process

        scheduler = start("scheduler", "--port", "0")
        worker = ("worker", "--nthreads", "1", "--no-nanny", "--local-directory", ".")
        workers = [start(*worker, WORKER=str(index)) for index in range(2)]
        described = Path("cluster.json")
        wait_until(lambda: described.exists() and described.read_text().endswith("}"))
        yield Cluster(json.loads(described.read_text())["address"], scheduler, workers)


def held():
    return [line.split() for line in Path("held").read_text().splitlines()]


def search_with_two_runs_held(cluster, budget):
    Path("hold").touch()
    Path("held").write_text("")
    command = [
        "gdcli",
        "tune",
        "--bounds",
        "x=0:5",
        "--budget",
        str(budget),
        "--jobs",
        "2",
        "--json",
    ]
    command += ["--journal", "journal", "--scheduler", cluster.address, "--", *program(HELD)]
    search = launched(command, stdout=subprocess.PIPE)
    wait_until(lambda: len(held()) == 2)
    return search


def test_a_cluster_through_its_troubles(cluster):
    # Ctrl-C cancels what is running.
    with search_with_two_runs_held(cluster, 12) as search:
        search.send_signal(signal.SIGINT)
        search.communicate()
    assert search.returncode == 130
    wait_until(lambda: not any(is_running(pid) for pid, _ in held()))

    # A lost worker costs only its run.
    with search_with_two_runs_held(cluster, 12) as search:
        pid, worker = held()[0]
        cluster.workers[int(worker)].kill()
        wait_until(lambda: not is_running(pid))
        Path("hold").unlink()
        result = json.load(search.stdout)
    assert (result["evaluations"], result["failures"]) == (12, 0)
    assert result["solution"]["x"] == pytest.approx(2, abs=0.01)

    # A function goes the same way.
    tuned = gdcli.tune(lambda k: k, choice={"k": [3, 1, 2]}, scheduler=cluster.address, budget=4)
    assert tuned.solution == {"k": 1}

    # A lost scheduler leaves the result so far.
    def cut_off(done, budget):
        cluster.scheduler.kill()

    options = {"bounds": {"x": (0, 5)}, "scheduler": cluster.address}
    tuned = gdcli.tune(program(HELD), **options, progress=cut_off)
    assert (tuned.status, 0 < tuned.evaluations < 5) == ("stalled", True)
    assert "scheduler was lost" in tuned.message


def test_an_unreachable_scheduler(refusal):
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{reserved.getsockname()[1]}"
        message = refusal(f"tune --bounds x=0:1 --journal j --scheduler {address} -- echo {{x}}")
    assert "Cannot reach the scheduler" in message
    assert not Path("j").exists()


def test_without_dask_it_says_how_to_install_it():
    code = "import sys; sys.modules['distributed'] = None; from gdcli.__main__ import main; main()"
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        words = [
            "tune",
            "--bounds",
            "x=0:1",
            "--scheduler",
            f"127.0.0.1:{reserved.getsockname()[1]}",
        ]
        done = subprocess.run(
            [sys.executable, "-c", code, *words, "echo", "{x}"], capture_output=True
        )
    assert (done.returncode, b"pip install" in done.stderr) == (2, True)
