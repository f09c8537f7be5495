"""Programs to tune, and ways to watch them."""

import random
import subprocess
import sys
import time

import pytest

BOX = {"x": (0, 10), "y": (0, 1)}


def bowl(x, y):
    return (x - 3) ** 2 + 20 * (y - 0.8) ** 2


def noisy(function, deviation, calls=None, seed=0):
    rng = random.Random(seed)

    def measured(**setting):
        if calls is not None:
            calls.append(setting)
        return function(**setting) + rng.gauss(0, deviation)

    return measured


def program(code):
    opening = "import os, sys, time; x = float(sys.argv[1])"
    return [sys.executable, "-S", "-c", f"{opening}\n{code}", "{x}"]


def launched(command, **options):
    """In a session of its own, so that no signal strays."""
    return subprocess.Popen(command, start_new_session=True, **options)


def wait_until(condition):
    for _ in range(3000):
        if condition():
            return
        time.sleep(0.02)
    pytest.fail("It never happened.")


def is_running(pid):
    state = subprocess.run(["ps", "-o", "stat=", "-p", pid], capture_output=True, text=True).stdout
    return bool(state.strip()) and "Z" not in state
