"""What every command does around its work: check the outputs, show progress, print the result."""

import sys
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from typing import IO, Any, NamedTuple

from gdcli.cli.streams import check_outputs
from gdcli.data.writing import writing
from gdcli.output.plain import print_json
from gdcli.output.progress import progress_bar
from gdcli.results.record import Record
from gdcli.verdict.status import Status
lazy from gdcli.output.pictures.figure import Figure
lazy from gdcli.output.pictures.files import format_of, save
lazy from gdcli.output.pictures.terminal import draw

# An alias is evaluated late. As a field's type, `Figure` would import NumPy at once.
type _Drawing[R] = Callable[[R], Figure]


class View[R](NamedTuple):
    """How to show a result. Lambdas keep Rich and NumPy unimported until one of them is called."""

    report: Callable[[R], None]
    figure: _Drawing[R]
    table: Callable[[R, IO[str]], None] | None = None  # for --output


def present[R: Record](
    work: Callable[..., R],
    view: View[R],
    options: dict[str, Any],
    reads: Sequence[str | None],
) -> int:
    """Call `work` with the options that are not about showing, and show what it returns.

    `reads` are the files that the work reads.
    """
    as_json, plot, paths = (options.pop(name) for name in ("as_json", "plot", "save_plot"))
    output = options.pop("output", None)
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
                    _print(result, view, as_json)
            finally:  # even with stdout gone, as after `| head`
                if table and view.table:
                    table.attempt(view.table, result, table.file)
                if plot or pictures:
                    figure = view.figure(result)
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


def _print[R: Record](result: R, view: View[R], as_json: bool) -> None:
    if as_json:
        print_json(result.to_dict())
    else:
        view.report(result)
    sys.stdout.flush()
