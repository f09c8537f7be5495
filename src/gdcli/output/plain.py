"""Output that needs no Rich."""

import re
import sys
from typing import Any
lazy import json

_CONTROL = re.compile("[\x00-\x09\x0b-\x1f\x7f-\x9f]")


def print_json(value: dict[str, Any]) -> None:
    sys.stdout.write(json.dumps(value, allow_nan=False) + "\n")


def printable(text: str) -> str:
    """Text from a file or a program, unable to steer the terminal."""
    return _CONTROL.sub(" ", text)


def shortened(text: str, most: int) -> str:
    text = " ".join(text.split())
    return text if len(text) <= most else text[: most - 4].rpartition(" ")[0] + " ..."
