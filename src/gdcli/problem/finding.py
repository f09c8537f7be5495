"""Something to say of a result, as data. `results/sentences.py` puts it into words."""

from collections.abc import Mapping
from enum import Enum
from typing import NamedTuple


class Finding(NamedTuple):
    kind: Enum
    facts: Mapping[str, object]


def finding(kind: Enum, **facts: object) -> Finding:
    return Finding(kind, facts)
