"""What every command does around its work: check the outputs, show progress, print the result."""

from collections.abc import Callable, Sequence
from contextlib import ExitStack
from importlib import import_module
from typing import Any

from gdcli.core.result import EXIT_CODES
from gdcli.data.writing import refuse_overlap, replacing
from gdcli.output.plain import print_json
from gdcli.output.progress import progress_bar
lazy from gdcli.output.pictures.files import format_of, save
lazy from gdcli.output.pictures.prepare import prepare
lazy from gdcli.output.pictures.terminal import draw


def present(
    work: Callable[..., Any], report: str, title: str, options: dict[str, Any], files: Sequence = ()
) -> int:
    """Call `work` with the options that are not about showing, and show what it returns.

    `report` names a function in `output.reports`; `files` are the command's other files.
    """
    as_json, plot, picture = (options.pop(name) for name in ("as_json", "plot", "save_plot"))
    refuse_overlap(*files, options.get("trace"), picture)
    with ExitStack() as stack:
        if picture:
            kind = format_of(picture)
            file = stack.enter_context(replacing(picture, binary=True))
        with progress_bar() as progress:
            result = work(progress=progress, **options)
        if plot or picture:
            figure = prepare(result, report, title)
        if picture:
            save(figure, file, kind)
    if as_json:
        print_json(result.to_dict())
    else:
        getattr(import_module("gdcli.output.reports"), report)(result, title)
    if plot:
        draw(figure, to_stderr=as_json)
    return EXIT_CODES.get(result.status, 3)
