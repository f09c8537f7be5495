"""What every command does around its work: check the outputs, show progress, print the result."""

import sys
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from typing import IO, Any

from gdcli.cli.streams import check_outputs
from gdcli.data.files.writing import writing
from gdcli.output import views
from gdcli.output.plain import print_json
from gdcli.output.progress import progress_bar
from gdcli.problem.errors import InputError
from gdcli.results.command import flag
from gdcli.results.record import Record
from gdcli.verdict.status import Status
lazy from gdcli.output.pictures.files import format_of, save
lazy from gdcli.output.pictures.style import Style
lazy from gdcli.output.pictures.terminal import draw

FIT_LOOKS = "title", "xlabel", "ylabel", "xscale", "yscale", "error_bars", "layout"
_LOOKS = "xlim", "ylim", *FIT_LOOKS


def present[R: Record](
    work: Callable[..., R],
    options: dict[str, Any],
    reads: Sequence[str | None],
    write_table: Callable[[R, IO[str]], None] | None = None,
) -> int:
    """Call `work` with the options that are not about showing, and show what it returns.

    `reads` are the files that the work reads, and `write_table` serves --output.
    """
    as_json, plot, paths = (options.pop(name) for name in ("as_json", "plot", "save_plot"))
    output = options.pop("output", None)
    looks = {name: value for name in _LOOKS if (value := options.pop(name, None)) is not None}
    if looks and not (plot or paths):
        raise InputError(f"{flag(min(looks))} is for a picture: give --plot or --save-plot.")
    style = Style.of(**looks) if plot or paths else None
    check_outputs(reads, [options.get("trace"), options.get("journal"), output, *paths], as_json)
    result = None
    try:
        with ExitStack() as files:
            pictures = [(format_of(path), files.enter_context(writing(path))) for path in paths]
            table = files.enter_context(writing(output)) if output else None
            with progress_bar() as progress:
                result = work(progress=progress, **options)
            try:
                if output != "-":
                    _print(result, as_json)
            finally:  # even with stdout gone, as after `| head`
                if table and write_table:
                    table.attempt(write_table, result, table.file)
                if style:
                    figure = views.figure(result, style)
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


def _print(result: Record, as_json: bool) -> None:
    if as_json:
        print_json(result.to_dict())
    else:
        views.report(result)
    sys.stdout.flush()
