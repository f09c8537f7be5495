"""A result as Python shows it: its report in a notebook, and its picture as Matplotlib's figure."""

import html
import io
from contextlib import redirect_stdout
from functools import partial
from typing import Any

lazy import matplotlib.figure
lazy from rich.text import Text

from gdcli.output import views
from gdcli.output.plain import printable
from gdcli.problem.errors import InputError, listing
lazy from gdcli.output.pictures.files import sheet_of
lazy from gdcli.output.pictures.style import Style


def figure(result: Any, style: dict[str, Any]) -> matplotlib.figure.Figure:
    if unknown := style.keys() - Style._fields:
        raise InputError(f"figure() does not take {listing(sorted(unknown))}.")
    if result.is_detached:
        raise InputError("A result that was pickled or copied has lost what its picture needs.")
    sheet = sheet_of(views.figure(result, Style.of(**style)))
    vars(sheet)["_repr_png_"] = partial(_as_png, sheet)  # so a notebook shows it without pyplot
    return sheet


def as_text(result: Any) -> str:
    if not result.view or result.is_detached:
        return printable(f"{result.status}: {result.message}")
    with redirect_stdout(io.StringIO()) as text:
        views.report(result)
    return Text.from_ansi(text.getvalue()).plain.strip("\n")  # a kernel sets FORCE_COLOR


def as_html(result: Any) -> str:
    return f'<pre style="line-height: 1.25">{html.escape(as_text(result))}</pre>'


def _as_png(sheet: matplotlib.figure.Figure) -> bytes:
    sheet.savefig(image := io.BytesIO(), format="png")
    return image.getvalue()
