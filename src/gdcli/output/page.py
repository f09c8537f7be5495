"""Text and tables through Rich. Nothing is read as markup, and no number is ever clipped."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from rich import box
from rich.cells import cell_len
from rich.console import Console
from rich.segment import Segment, Segments
from rich.text import Text

from gdcli.output.plain import printable

_TIE = "\ue000"  # a space that no line is broken at
_GAP = 3  # between columns


class Column(NamedTuple):
    heading: str
    cells: Sequence[str]
    optional: bool = False  # left out where it does not fit
    left: bool = False

    @property
    def width(self) -> int:
        measure = cell_len if self.left else len  # only text is aligned left, and can be wide
        return max(cell_len(self.heading), max(map(measure, self.cells), default=0))


class _Console(Console):
    def on_broken_pipe(self) -> None:
        raise BrokenPipeError


class Page:
    def __init__(self, stderr: bool = False) -> None:
        self.console = _Console(
            stderr=stderr, force_jupyter=False, markup=False, emoji=False, highlight=False
        )

    def say(self, text: str = "", label: str = "", style: str = "bold") -> None:
        """A paragraph, wrapped between words."""
        paragraph = Text.assemble((label, style), printable(text).replace(" = ", f"{_TIE}={_TIE}"))
        for line in paragraph.wrap(self.console, self.console.width):
            line.plain = line.plain.replace(_TIE, " ")
            line.rstrip()
            self.console.print(line, soft_wrap=True)

    def flow(self, items: Sequence[Text]) -> None:
        """Items side by side, wrapped between them."""
        lines: list[Text] = []
        for item in items:
            if lines and lines[-1].cell_len + _GAP + item.cell_len <= self.console.width:
                lines[-1] += Text(" " * _GAP) + item
            else:
                lines.append(item)
        for line in lines:
            self.console.print(line)

    def verbatim(self, text: str, style: str = "") -> None:
        """A line that must stay whole to be copied."""
        self.console.print(Text(printable(text), style), soft_wrap=True)

    def lines(self, lines: Iterable[str]) -> None:
        """Any number of them, with no wrapping and no style."""
        body = "".join(printable(line) + "\n" for line in lines)
        self.console.print(Segments([Segment(body)]), crop=False, end="")

    def table(self, columns: Sequence[Column], keys: Sequence[int] = (0,)) -> None:
        """A table too wide for the terminal is split into several that share the columns `keys`."""
        if not columns[0].cells:
            return
        room = self.console.width if self.console.is_terminal else 10**6
        shown = columns if _width(columns) <= room else [c for c in columns if not c.optional]
        for part in _split(shown, [columns[key] for key in keys], room):
            self.console.print()
            self._draw(part)

    def _draw(self, columns: Sequence[Column]) -> None:
        """Not as Rich's table, which would take a millisecond over each row."""
        widths = [column.width for column in columns]
        frame = box.SIMPLE_HEAD.substitute(self.console.options, self.console.safe_box)
        headings = [Text(printable(column.heading), "bold") for column in columns]
        for heading, column, width in zip(headings, columns, widths, strict=True):
            heading.align("left" if column.left else "right", width)
        line = Text.assemble((" ", "bold"), frame.head_vertical, (" ", "bold")).join(headings)
        line.rstrip()
        self.console.print(line, soft_wrap=True)
        rule = frame.head_row_horizontal
        self.lines([f"{rule}{frame.head_row_cross}{rule}".join(rule * width for width in widths)])
        padded = [
            [printable(cell) + " " * (width - cell_len(cell)) for cell in column.cells]
            if column.left
            else [cell.rjust(width) for cell in column.cells]
            for column, width in zip(columns, widths, strict=True)
        ]
        self.lines((" " * _GAP).join(row).rstrip() for row in zip(*padded, strict=True))


def _width(columns: Sequence[Column]) -> int:
    return sum(column.width + _GAP for column in columns) - _GAP


def _split(columns: Sequence[Column], keys: list[Column], room: int) -> Iterator[Sequence[Column]]:
    if _width(columns) <= room:
        yield columns
        return
    part = [*keys]
    for column in columns:
        if not any(column is key for key in keys):
            if len(part) > len(keys) and _width([*part, column]) > room:
                yield part
                part = [*keys]
            part.append(column)
    yield part
