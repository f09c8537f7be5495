"""What a program was when its runs were recorded, so that an edit is noticed."""

import hashlib
import os
import shutil
from collections import Counter
from contextlib import suppress

from gdcli.tuning.parameters import Domain
from gdcli.tuning.running.program import Function, Runner, names_in

type Digests = dict[str, str | None]  # by name; None for a file that the runs write
type Stamps = dict[str, tuple[int, int] | None]


class Fingerprints:
    """A file that the runs write is told from one that somebody edits by how often it changes."""

    def __init__(self, runner: Runner, domain: Domain, jobs: int) -> None:
        self._jobs = jobs
        self._paths: dict[str, str] = {}
        self._digests: Digests = {}
        if not isinstance(runner, Function):
            for name in names_in(runner.command, domain.labels):
                self._paths[name] = name if os.path.isfile(name) else shutil.which(name) or name
        elif source := runner.source():
            self._digests[runner.command[0]] = hashlib.sha256(source.encode()).hexdigest()
        self._runs = 0
        self._changes: Counter[str] = Counter()  # the runs during which each file changed
        self._changed_at_once: set[str] = set()

    def take(self, recorded: Digests) -> list[str]:
        """Read the files, and return the names of those that are not as recorded."""
        for name, path in self._paths.items():
            if name in recorded and recorded[name] is None:
                self._digests[name] = None
            elif os.path.isfile(path):
                self._digests[name] = _digest(path)
        return [name for name, was in recorded.items() if was and was != self._digests.get(name)]

    def stamps(self) -> Stamps:
        return {name: _stamp(path) for name, path in self._paths.items()}

    def note_run(self, before: Stamps) -> None:
        changed = {name for name, stamp in self.stamps().items() if stamp != before[name]}
        self._changed_at_once |= set() if self._runs else changed
        self._changes.update(changed)
        self._runs += 1

    def digests(self) -> Digests:
        made = {name: None for name in self._changes if name not in self._digests}
        return self._digests | made | dict.fromkeys(filter(self._is_written, self._changes))

    def _is_written(self, name: str) -> bool:
        """By most runs, as a log is, or by the first and some later ones, as a best model is."""
        changes = self._changes[name]
        return 2 * changes > self._runs or (name in self._changed_at_once and changes > self._jobs)


def _digest(path: str) -> str | None:
    with suppress(OSError), open(path, "rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
    return None


def _stamp(path: str) -> tuple[int, int] | None:
    with suppress(OSError, ValueError):
        status = os.stat(path)
        return status.st_mtime_ns, status.st_size
    return None
