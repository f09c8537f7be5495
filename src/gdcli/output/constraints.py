"""The table of constraints in a report."""

from collections.abc import Iterator, Sequence
from typing import Any

from gdcli.output.page import Column, Page
from gdcli.output.plain import shortened
from gdcli.output.tables import brief

_MOST_ROWS = 8  # of one chain or family; a longer one is summed up in a line
_WIDEST = 36  # characters of a constraint, so that the table fits 80 columns

type Entry = dict[str, Any]


def describe_constraints(page: Page, constraints: list[Entry], keys: Sequence[Column] = ()) -> None:
    """`keys` have a cell for each constraint, which says whose it is."""
    places = [place for place, entry in enumerate(constraints) for _ in _lines(entry)]
    lines = [line for entry in constraints for line in _lines(entry)]
    columns = [
        *(key._replace(cells=[key.cells[place] for place in places]) for key in keys),
        Column("Constraint", [shortened(line["constraint"], _WIDEST) for line in lines], left=True),
        Column("Slack", [brief(line["slack"]) for line in lines]),
        Column("Binds", [_binds(line) for line in lines]),
    ]
    if any(line["multiplier"] is not None for line in lines):
        columns.append(Column("Shadow price", [brief(line["multiplier"]) for line in lines]))
    page.table(columns, range(len(keys) + 1))
    if any("rows" in line for line in lines):
        page.say("A family shows its least slack and its total price. --json has each row.")


def _lines(entry: Entry) -> Iterator[Entry]:
    rows = entry.get("rows", [entry])
    yield from rows if len(rows) <= _MOST_ROWS else [entry]


def _binds(line: Entry) -> str:
    if line["slack"] < 0 and line["multiplier"] is None:
        return "unmet"
    if "rows" in line:
        return f"{sum(row['active'] for row in line['rows']):,}/{len(line['rows']):,}"
    return "yes" if line["active"] else "no"
