"""Compiled formulas on disk. Whatever goes wrong here costs only speed."""

import marshal
import os
import stat
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from importlib.util import find_spec, source_hash
from itertools import count
from typing import cast

lazy from platformdirs import user_cache_dir

from gdcli import __version__

MAX_BYTES = 64_000_000
_BLOCK = 32_000  # the least that an entry counts for, which bounds their number too
_CHECKSUM_BYTES = len(source_hash(b""))  # the hash of .pyc files, which needs no OpenSSL
_SUFFIX = ".gdcli"
_STORES_PER_PRUNING = 100  # of small entries, since pruning looks at every file
_stores = count()


def cached[T](key: str, build: Callable[[], T]) -> T:
    """The stored result for `key`, or else what `build` returns, which is then stored."""
    label = f"{_versions()}{key}".encode(errors="replace")
    path = os.path.join(_folder(), source_hash(label).hex() + _SUFFIX)
    with suppress(OSError), open(path, "rb") as file:
        if _is_private(os.fstat(file.fileno())):
            checksum, payload = file.read(_CHECKSUM_BYTES), file.read()
            if checksum == source_hash(payload + label):
                return cast("T", marshal.loads(payload))
    value = build()
    payload = marshal.dumps(value)  # type: ignore[arg-type]
    with suppress(OSError):
        _store(path, source_hash(payload + label) + payload)
    return value


def _folder() -> str:
    if folder := os.environ.get("GDCLI_CACHE_DIR"):
        return folder
    return user_cache_dir("gdcli", appauthor=False)


@cache
def _versions() -> str:
    """Changes with Python, gdcli or SymPy. Files' dates stand in for importing SymPy."""
    sympy = find_spec("sympy")
    sources = [entry.path for entry in os.scandir(os.path.dirname(__file__)) if entry.is_file()]
    sources += [sympy.origin] if sympy and sympy.origin else []
    return repr((sys.version, __version__, sorted(map(os.path.getmtime, sources))))


def _is_private(status: os.stat_result) -> bool:
    """Entries hold code, so one that another user could have written is never loaded."""
    others_may_write = status.st_mode & (stat.S_IWGRP | stat.S_IWOTH)
    return os.name != "posix" or (status.st_uid == os.getuid() and not others_may_write)


def _store(path: str, content: bytes) -> None:
    folder = os.path.dirname(path)
    os.makedirs(folder, mode=0o700, exist_ok=True)
    draft = os.path.join(folder, os.urandom(8).hex() + _SUFFIX)
    try:
        with open(draft, "xb", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
            file.write(content)
        os.replace(draft, path)
    finally:
        with suppress(FileNotFoundError):
            os.remove(draft)
    if next(_stores) % _STORES_PER_PRUNING == 0 or len(content) > _BLOCK:
        _prune(folder)


def _prune(folder: str) -> None:
    entries = [entry for entry in os.scandir(folder) if entry.name.endswith(_SUFFIX)]
    size = 0
    for entry in sorted(entries, key=lambda entry: -entry.stat().st_mtime):
        size += max(entry.stat().st_size, _BLOCK)
        if size > MAX_BYTES:
            os.remove(entry.path)
