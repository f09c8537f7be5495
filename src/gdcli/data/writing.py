"""Output files that appear whole or not at all, and CSV that a spreadsheet will not run."""

import csv
import os
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from itertools import count
from typing import IO, Any

from gdcli.core.trace import Observer
from gdcli.problem.errors import InputError


def refuse_overlap(*paths: Any) -> None:
    """No two of a command's files may be the same one."""
    seen: set[object] = set()
    for path in paths:
        if isinstance(path, str | os.PathLike) and path != "-":
            key = os.stat(path)[1:3] if os.path.isfile(path) else os.path.realpath(path)
            if key in seen:
                raise InputError(f"{path} is named twice, and writing it would destroy the other.")
            seen.add(key)


@contextmanager
def replacing(path: str | os.PathLike[str], binary: bool = False) -> Iterator[IO[Any]]:
    """A draft that takes the place of `path` once it is complete. A bad path fails at once."""
    target = os.path.realpath(path)
    is_stream = os.path.exists(path) and not os.path.isfile(path)  # such as /dev/stdout
    draft = path if is_stream else f"{target}.{os.urandom(4).hex()}.part"
    text: dict[str, Any] = {} if binary else {"encoding": "utf-8", "newline": ""}
    try:
        if os.path.exists(target) and not os.access(target, os.W_OK):
            raise PermissionError(0, "Permission denied")
        with open(draft, "wb" if binary else "w", **text) as file:
            if os.path.isfile(target):
                os.chmod(draft, os.stat(target).st_mode)
            yield file
        if not is_stream:
            os.replace(draft, target)
    except BrokenPipeError:
        raise
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}.") from None
    finally:
        if not is_stream:
            with suppress(OSError):
                os.remove(draft)


def inert(text: str) -> str:
    """A text cell that a spreadsheet will not take for a formula."""
    return f"'{text}" if text.startswith(("=", "+", "-", "@", "\t", "\r")) else text


@contextmanager
def observing(
    trace: str | os.PathLike[str] | None, progress: Callable[[int, int], None] | None
) -> Iterator[Observer]:
    """An observer that streams each row of each run to the file `trace`, if there is one."""
    if trace is None:
        yield Observer(None, progress)
        return
    with replacing(trace) as file:
        writer, runs, has_header = csv.writer(file, lineterminator="\n"), count(1), False

        def begin_run() -> Callable[[dict[str, Any]], None]:
            run = next(runs)

            def write(row: dict[str, Any]) -> None:
                nonlocal has_header
                if not has_header:
                    writer.writerow([*map(inert, _headings(row)), "run"])
                    has_header = True
                writer.writerow([*_cells(row), run])

            return write

        yield Observer(begin_run, progress)


def _headings(row: dict[str, Any]) -> Iterator[str]:
    for key, value in row.items():
        if key == "solution":
            yield from value
        elif isinstance(value, Mapping | list) and key != "rate":
            labels = value if isinstance(value, Mapping) else range(1, len(value) + 1)
            yield from (f"{key}_{label}" for label in labels)
        else:
            yield key


def _cells(row: dict[str, Any]) -> list[Any]:
    cells: list[Any] = []
    for key, value in row.items():
        if isinstance(value, dict):
            cells += [" ".join(map(str, value.values()))] if key == "rate" else value.values()
        elif isinstance(value, list):
            cells += value
        else:
            cells.append(value)
    return cells
