"""What became of each line of a file: the `source` of a result's JSON."""

from typing import TypedDict

from gdcli.problem.errors import listing

_NAMES = {
    "header": "names from line {}",
    "comment": "names from the comment in line {}",
    "labelled line": "names from line {}, after its label",
    "--columns": "names from --columns",
    "position": "no header",
}


class SetAside(TypedDict):
    lines: list[int]  # the first and the last
    reason: str


class Account(TypedDict):
    lines: list[int]  # of the first and the last row of data
    names_from: str  # "header", "comment", "labelled line", "--columns" or "position"
    names_line: int | None
    set_aside: list[SetAside]  # every other line that is not blank
    missing_codes: list[float]  # that the file declares
    encoding: str | None


def set_aside(spans: list[SetAside], line: int, reason: str, last_used: int) -> None:
    """Joins the line to the last span, unless a line that was used lies between them."""
    if spans and spans[-1]["reason"] == reason and spans[-1]["lines"][1] > last_used:
        spans[-1]["lines"][1] = line
    else:
        spans.append({"lines": [line, line], "reason": reason})


def lines_used(source: Account) -> str:
    first, last = source["lines"]
    return f"{first} to {last}, {_NAMES[source['names_from']].format(source['names_line'])}"


def lines_set_aside(source: Account) -> str:
    return listing(map(_span, source["set_aside"]))


def _span(span: SetAside) -> str:
    first, last = span["lines"]
    lines = f"line {first}" if first == last else f"lines {first} to {last}"
    return f"{lines} ({span['reason']})"
