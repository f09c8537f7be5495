"""What every command does around its work: check the outputs, show progress, print the result."""

import sys
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from importlib import import_module
from typing import Any

from gdcli.cli.streams import check_outputs
from gdcli.data.writing import writing
from gdcli.output.plain import print_json
from gdcli.output.progress import progress_bar
from gdcli.results.record import Record
from gdcli.verdict.status import Status
lazy from gdcli.output.pictures.files import format_of, save
lazy from gdcli.output.pictures.prepare import prepare
lazy from gdcli.output.pictures.terminal import draw


def present(
    work: Callable[..., Record],
    report: str,
    title: str,
    options: dict[str, Any],
    reads: Sequence[str | None],
) -> int:
    """Call `work` with the options that are not about showing, and show what it returns.

    `report` names a function in `output.reports`; `reads` are the files that the work reads.
    """
    as_json, plot, paths = (options.pop(name) for name in ("as_json", "plot", "save_plot"))
    check_outputs(reads, [options.get("trace"), options.get("journal"), *paths], as_json)
    result = None
    try:
        with ExitStack() as files:
            pictures = [(format_of(path), files.enter_context(writing(path))) for path in paths]
            with progress_bar() as progress:
                result = work(progress=progress, **options)
            try:
                _print(result, report, title, as_json)
            finally:  # even with stdout gone, as after `| head`
                if plot or pictures:
                    figure = prepare(result, report, title)
                for kind, picture in pictures:
                    picture.attempt(save, figure, picture.file.buffer, kind)
                files.close()
        if plot:
            draw(figure, to_stderr=as_json)
    except KeyboardInterrupt:
        if result is None:
            raise
        print("Interrupted before all the output was written.", file=sys.stderr)
        return Status.INTERRUPTED.exit_code
    return result.exit_code


def _print(result: Record, report: str, title: str, as_json: bool) -> None:
    if as_json:
        print_json(result.to_dict())
    else:
        getattr(import_module("gdcli.output.reports"), report)(result, title)
    sys.stdout.flush()
