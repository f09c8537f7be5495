"""Each run on disk as it ends, whoever chose it. One JSON object to a line."""

import json
import os
import re
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from typing import IO, Any, NamedTuple
lazy import fcntl

from gdcli.data.files.descriptors import is_stream
from gdcli.data.files.writing import warn_unwritten
from gdcli.problem.errors import InputError, listing
from gdcli.tuning.fingerprints import Digests, Fingerprints
from gdcli.tuning.parameters import Domain, Setting
from gdcli.tuning.running.outcome import Outcome, read_number

FORMAT, FORMAT_VERSION = "gdcli journal", 2
_LONGEST_HEADER = 1 << 24  # bytes; a command line cannot be longer
_OWNER_ONLY = 0o600  # a command line can hold a token
_MALFORMED = (ValueError, TypeError, KeyError, AttributeError, RecursionError)


class Subject(NamedTuple):
    """What the runs are of. A journal serves any search of the same subject."""

    command: list[str]
    metric: str | None
    maximize: bool
    target: float | None


class Journal:
    def __init__(self, file: IO[bytes], fingerprints: Fingerprints) -> None:
        self._file: IO[bytes] | None = file
        self.fingerprints = fingerprints
        self.runs: list[tuple[Setting, Outcome]] = []  # those that it was opened with
        self.start: Setting = {}  # of its first search
        self._digests: Digests = {}

    def record(self, setting: Setting, outcome: Outcome) -> None:
        self._record_files()
        self._append({"at": setting, **outcome._asdict()})

    def retract(self, failures: int) -> None:
        """The latest failures stopped the search. The next one does not count them."""
        self._append({"retry": failures})

    def _record_files(self) -> None:
        if (digests := self.fingerprints.digests()) != self._digests:
            self._append({"files": digests})
            self._digests = digests

    def _append(self, entry: Mapping[str, object]) -> None:
        if self._file:
            try:
                _write_line(self._file, entry)
            except OSError as error:  # the search goes on, since its result is worth more
                warn_unwritten(f"the rest of the journal {self._file.name}", error)
                self._file = None

    def _load(self, lines: list[bytes], domain: Domain, path: object) -> None:
        for number, line in enumerate(lines, 2):
            try:
                if line.strip():
                    self._load_entry(json.loads(line), domain.names)
            except _MALFORMED:
                raise InputError(f"The journal {path} is damaged at line {number}.") from None
        for setting, _ in self.runs:
            for member in domain.members:
                if not member.holds(value := setting[member.name]):
                    raise InputError(
                        f"The journal {path} has a run at {member.name} = {value!r:.40}, which "
                        "this command rules out. Allow that value, or name another file."
                    )

    def _load_entry(self, entry: dict[str, Any], names: list[str]) -> None:
        if "files" in entry:
            self._digests = dict(entry["files"].items())
        elif "retry" in entry:
            failed = [index for index, (_, outcome) in enumerate(self.runs) if not outcome.output]
            for index in failed[::-1][: entry["retry"]]:
                del self.runs[index]
        else:
            output, setting = entry["output"], {name: entry["at"][name] for name in names}
            outcome = Outcome(error=str(entry["error"])) if output is None else read_number(output)
            self.runs.append((setting, outcome))


@contextmanager
def open_journal(
    path: str | os.PathLike[str],
    subject: Subject,
    domain: Domain,
    start: Setting,
    fingerprints: Fingerprints,
    accept_changes: bool,
) -> Iterator[Journal]:
    """A journal that is refused is left as it is."""
    if is_stream(path):
        raise InputError(f"A journal is read back, so it must be a file, which {path} is not.")
    with ExitStack() as stack:
        try:
            file = stack.enter_context(open(path, "r+b", buffering=0, opener=_created_privately))
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            journal = Journal(file, fingerprints)
            header = file.readline(_LONGEST_HEADER)
            journal.start = _checked_start(header, subject, domain, path) if header else start
            *lines, last = file.read().split(b"\n")
            is_whole = _is_json(last)  # though its line has no end, as an editor may leave it
            journal._load([*lines, last] if is_whole else lines, domain, path)
            changed = fingerprints.take(journal._digests)
            if changed and not accept_changes and any(o.output for _, o in journal.runs):
                raise InputError(
                    f"{listing(changed)} changed since the runs in {path} were made. "
                    "If they still hold, give --accept-changes; otherwise name another journal."
                )
            with suppress(PermissionError):  # a file system may have no modes
                os.fchmod(file.fileno(), _OWNER_ONLY)
            if is_whole:
                file.write(b"\n")
            else:
                file.truncate(file.tell() - len(last))
            _write_header(file, header, subject, domain, start)
        except BlockingIOError:
            raise InputError(f"The journal {path} is in use by another run.") from None
        except OSError as error:
            raise InputError(f"Cannot keep the journal {path}: {error.strerror}.") from None
        journal._record_files()
        yield journal


def _is_json(line: bytes) -> bool:
    try:
        json.loads(line)
    except _MALFORMED:
        return False
    return True


def _created_privately(path: str, flags: int) -> int:
    return os.open(path, flags | os.O_CREAT, _OWNER_ONLY)


def _write_header(
    file: IO[bytes], old: bytes, subject: Subject, domain: Domain, start: Setting
) -> None:
    if not old:
        run = {**subject._asdict(), "parameters": domain.numbers, "x0": start}
        run["choices"] = domain.labels
        _write_line(file, {"format": FORMAT, "format_version": FORMAT_VERSION, "run": run})
    elif version := re.search(rb'"format_version":\s*1', old):
        # Format 2 only adds to format 1, so one byte migrates it, and no crash can tear that.
        os.pwrite(file.fileno(), b"2", version.end() - 1)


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


def _checked_start(line: bytes, subject: Subject, domain: Domain, path: object) -> Setting:
    """What still applies of the start in a header, if that is of the same subject."""
    try:
        header = json.loads(line)
        is_journal = header["format"] == FORMAT and line.endswith(b"\n")
        if is_journal and header["format_version"] > FORMAT_VERSION:
            raise InputError(f"The journal {path} is from a later release of gdcli.")
        run = header["run"]
        changed = [key for key, value in subject._asdict().items() if run.get(key) != value]
        names = {name for name, *_ in run["parameters"]} | set(run.get("choices", ()))
        start = {
            m.name: run["x0"][m.name] for m in domain.members if m.holds(run["x0"].get(m.name))
        }
    except InputError:
        raise
    except _MALFORMED:
        is_journal = False
    if not is_journal:
        raise InputError(f"{path} is not a gdcli journal. It was left as it is.")
    if changed := changed + ["set of parameters"] * (names != set(domain.names)):
        raise InputError(
            f"The journal {path} is of another command, with a different {listing(changed)}. "
            "It was left as it is: repeat that command, or name another file."
        )
    return start
