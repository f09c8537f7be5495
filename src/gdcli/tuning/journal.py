"""Each evaluation on disk as it ends, so that a run can resume. One JSON object to a line."""

import json
import os
from collections import defaultdict, deque
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from typing import IO
lazy import fcntl

from gdcli.data.descriptors import is_stream
from gdcli.data.writing import warn_unwritten
from gdcli.problem.errors import InputError, listing
from gdcli.tuning.program import Outcome, read_number

FORMAT, FORMAT_VERSION = "gdcli journal", 1
_LONGEST_HEADER = 1 << 24  # bytes; a command line cannot be longer


class Journal:
    """A run is repeatable, so resuming is running again with the stored outcomes looked up."""

    def __init__(self, file: IO[bytes] | None = None) -> None:
        self._file = file
        self._stored: dict[str, deque[Outcome]] = defaultdict(deque)

    def recall(self, setting: Mapping[str, float]) -> Outcome | None:
        stored = self._stored.get(_key(setting)) if self._stored else None
        return stored.popleft() if stored else None

    def record(self, setting: Mapping[str, float], outcome: Outcome) -> None:
        self._append({"at": setting, **outcome._asdict()})

    def retract(self, failures: int) -> None:
        """The latest failures stopped the run. The next one tries them again."""
        self._append({"retry": failures})

    def _append(self, entry: Mapping[str, object]) -> None:
        if self._file:
            try:
                _write_line(self._file, entry)
            except OSError as error:  # the run goes on, since its result is worth more
                warn_unwritten(f"the rest of the journal {self._file.name}", error)
                self._file = None

    def _resume(self, file: IO[bytes], run: Mapping[str, object], path: object) -> None:
        file.seek(0)
        if header := file.readline(_LONGEST_HEADER):
            _check_header(header, json.loads(json.dumps(run)), path)
            *lines, torn = file.read().split(b"\n")
            self._load(lines, path)
            file.truncate(file.tell() - len(torn))
        else:
            _write_line(file, {"format": FORMAT, "format_version": FORMAT_VERSION, "run": run})

    def _load(self, lines: list[bytes], path: object) -> None:
        entries: list[tuple[str, Outcome]] = []
        for number, line in enumerate(lines, 2):
            try:
                entry = json.loads(line)
                if "retry" in entry:
                    failed = [i for i, (_, outcome) in enumerate(entries) if not outcome.output]
                    latest_first = failed[::-1]
                    for index in latest_first[: entry["retry"]]:
                        del entries[index]
                elif entry["output"] is None:
                    entries.append((_key(entry["at"]), Outcome(error=str(entry["error"]))))
                else:
                    entries.append((_key(entry["at"]), read_number(entry["output"])))
            except ValueError, TypeError, KeyError, AttributeError, RecursionError:
                raise InputError(f"The journal {path} is damaged at line {number}.") from None
        for key, outcome in entries:
            self._stored[key].append(outcome)


@contextmanager
def open_journal(
    path: str | os.PathLike[str] | None, run: Mapping[str, object]
) -> Iterator[Journal]:
    """`run` is everything that decides which settings are tried."""
    if path is None:
        yield Journal()
        return
    if is_stream(path):
        raise InputError(f"A journal is read back, so it must be a file, which {path} is not.")
    with ExitStack() as stack:
        try:
            file = stack.enter_context(open(path, "a+b", buffering=0))
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            journal = Journal(file)
            journal._resume(file, run, path)
        except BlockingIOError:
            raise InputError(f"The journal {path} is in use by another run.") from None
        except OSError as error:
            raise InputError(f"Cannot keep the journal {path}: {error.strerror}.") from None
        yield journal


def _write_line(file: IO[bytes], entry: Mapping[str, object]) -> None:
    """Whole and on the disk, or not at all."""
    line, end = json.dumps(entry).encode() + b"\n", file.seek(0, os.SEEK_END)
    try:
        while line:
            line = line[file.write(line) :]
        os.fsync(file.fileno())
    except OSError:
        file.truncate(end)
        raise


def _check_header(line: bytes, run: Mapping[str, object], path: object) -> None:
    try:
        header = json.loads(line)
        is_journal = header["format"] == FORMAT and line.endswith(b"\n")
        version = header["format_version"]
        changed = [key for key in run if header["run"][key] != run[key]]
    except ValueError, TypeError, KeyError, RecursionError:
        is_journal = False
    if not is_journal:
        raise InputError(f"{path} is not a gdcli journal. It was left as it is.")
    if version != FORMAT_VERSION:
        raise InputError(f"The journal {path} is from a later release of gdcli.")
    if changed:
        raise InputError(
            f"The journal {path} is of another command, with a different {listing(changed)}. "
            "It was left as it is: repeat that command, or name another file."
        )


def _key(setting: Mapping[str, float]) -> str:
    return json.dumps(setting, sort_keys=True)
