"""Names such as /dev/stdout, which stand for a file that is already open."""

import os
import re
from typing import NamedTuple

type Path = str | os.PathLike[str]

STDIN, STDOUT, STDERR = 0, 1, 2
_DESCRIPTOR = r"/(?:dev|proc/(?P<process>\d+)(?:/task/\d+)?)/fd/(?P<number>\d{1,9})"
_MOST_LINKS = 40  # that Linux follows


class Descriptor(NamedTuple):
    number: int
    is_ours: bool = True  # or else another process's


def descriptor_named(path: Path) -> Descriptor | None:
    """The descriptor that an output leads to, through any links. `-` is stdout."""
    name = os.fspath(path)
    if name == "-":
        return Descriptor(STDOUT)
    for _ in range(_MOST_LINKS):
        # Link by link, since `realpath` would go on to the file behind the descriptor.
        folder = os.path.realpath(os.path.dirname(name))
        if match := re.fullmatch(_DESCRIPTOR, os.path.join(folder, os.path.basename(name))):
            return Descriptor(int(match["number"]), match["process"] in (None, str(os.getpid())))
        if not os.path.islink(name):
            break
        name = os.path.join(folder, os.readlink(name))
    return None


def is_stream(path: Path) -> bool:
    """A descriptor, a pipe or a device: something to write through, never to replace."""
    is_special = os.path.exists(path) and not os.path.isfile(path)
    return is_special or descriptor_named(path) is not None
