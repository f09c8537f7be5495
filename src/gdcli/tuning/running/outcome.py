"""The number in what a program prints."""

import json
import re
from contextlib import suppress
from typing import NamedTuple

from gdcli.problem.errors import quoted

LARGEST = 1e100  # an output beyond this is a program's way of saying that it failed
_NUMBER = r"[-+]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]{1,4})?"
_NO_NUMBER = r"(?i:[-+]?(?:nan|inf|infinity|null|none)\b)"
_GOES_ON = re.compile(r"[,:./_a-zA-Z][0-9]|[0-9]")  # as in 1,5 or 1:30 or 2m10s or 3/4


class Outcome(NamedTuple):
    """The number as it was printed, or else why there is none."""

    output: str | None = None
    error: str | None = None


def read_number(line: str) -> Outcome:
    """A number, alone or after a label such as "loss:"."""
    match = re.fullmatch(rf"(?:[^:=]*[:=])?\s*({_NUMBER})", line.strip())
    is_clock = re.search(r"\b\d+:\d", line)  # in 1:30.5, the minutes are no label
    if match and not is_clock and abs(float(match[1])) <= LARGEST:
        return Outcome(match[1])
    is_other_text = line.strip() and not (match or re.search(rf"\b{_NO_NUMBER}", line))
    hint = " (--metric NAME reads one that is printed as 'NAME: 1.5')" if is_other_text else ""
    return Outcome(error=f"its last line, {quoted(line, 80)}, is not a number within ±1e100{hint}")


def metric_pattern(name: str) -> str:
    """Matches `loss: 1`, `loss=1`, `"loss": 1` and `loss=tensor(1)`, but not `val_loss: 1`."""
    name = re.escape(name)
    whole_name = rf"{name}(?<![\w/]{name})(?<!\w[-.]{name})"
    return rf"""{whole_name}["']?[ \t]*[:=][ \t]*(?:["']|[\w.]+\()?({_NUMBER}|{_NO_NUMBER})"""


def read_metric(name: str, line: str) -> Outcome:
    """`line` is the last that matched `metric_pattern`, or empty."""
    matches = list(re.finditer(metric_pattern(name), line))
    if not matches:
        return Outcome(error=f"it printed no {quoted(name)} with a number, as in '{name}: 1.5'")
    text = "" if _GOES_ON.match(line, matches[-1].end()) else matches[-1][1]
    with suppress(ValueError, TypeError, KeyError, RecursionError):
        # In JSON, the outermost key counts before one of the same name further in.
        text = str(json.loads(line, parse_float=str)[name])
    if re.fullmatch(_NUMBER, text) and abs(float(text)) <= LARGEST:
        return Outcome(text)
    shown = quoted(line[matches[-1].start() :], 60)
    return Outcome(error=f"its last {name}, in {shown}, is not a number within ±1e100")
