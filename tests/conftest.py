import json
import os
import shlex
import signal
import sys
from pathlib import Path
from typing import NamedTuple

import pytest
from hypothesis import HealthCheck, settings

from gdcli.cli.app import run

settings.register_profile(
    "quick",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=int(os.environ.get("GDCLI_EXAMPLES", 100)),
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("quick")

# A background job ignores these, and so would every command that a test sends them to.
signal.signal(signal.SIGINT, signal.default_int_handler)
signal.signal(signal.SIGHUP, signal.SIG_DFL)


class Output(NamedTuple):
    code: int
    out: str
    err: str

    @property
    def text(self):
        """Stdout with its line breaks undone."""
        return " ".join(self.out.split())

    @property
    def json(self):
        return json.loads(self.out, parse_constant=pytest.fail)


@pytest.fixture(autouse=True, scope="session")
def environment(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("GDCLI_CACHE_DIR", str(tmp_path_factory.mktemp("cache")))
        patch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
        patch.setenv("COLUMNS", "80")
        patch.setenv("LINES", "24")
        for name in ("NO_COLOR", "FORCE_COLOR", "TTY_COMPATIBLE", "PYTHONIOENCODING"):
            patch.delenv(name, raising=False)
        yield


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def cli(capsys):
    """Runs a command line, less the leading gdcli, in this process."""
    return lambda line: Output(run(shlex.split(line)), *capsys.readouterr())


@pytest.fixture
def refusal(cli):
    """The message with which a command line is refused."""

    def message(line):
        output = cli(line)
        assert (output.code, output.out) == (2, "")
        return output.err

    return message
