"""The command group, and the one place where errors become messages and exit codes."""

import sys
import warnings
from importlib import import_module
lazy import shutil
lazy import textwrap

import click

from gdcli import __version__
from gdcli.cli.streams import StdoutTaken
from gdcli.data.files.writing import OutputWarning
from gdcli.output.plain import print_json, printable
from gdcli.problem.errors import InputError
lazy from gdcli.cli.misplaced import explained

COMMANDS = ("minimize", "fit", "train", "predict", "tune", "derive")


class _LateGroup(click.Group):
    """Imports only the command that is run."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, name: str) -> click.Command | None:
        return import_module(f"gdcli.cli.{name}").command if name in COMMANDS else None


@click.group(cls=_LateGroup, name="gdcli")
@click.version_option(__version__, prog_name="gdcli")
def app() -> None:
    """Minimize a formula, fit a data file or tune a program, with a truthful verdict.

    \b
    Examples:
      gdcli minimize "x**3-2*x**2+6" --lr 0.1 --x0 2
      gdcli fit --input 0.2 --target 8 --alpha 18
      gdcli fit decay.csv --model "signal = a*exp(-t/tau)+c"
      gdcli train xor.csv --y out --hidden 4 --plot
      gdcli tune --bounds gain=0:5 -- ./simulate --gain {gain}
    """


def run(arguments: list[str]) -> int:
    """Run a command line and return its exit code, with all output flushed."""
    with warnings.catch_warnings(record=True, action="always", category=OutputWarning) as caught:
        code = _flushed(arguments)
    for warning in caught:
        if warning.category is OutputWarning:  # it waited until the result was out
            _complain(f"Error: {warning.message}")
            code = 2
        else:
            warnings.showwarning(
                warning.message, warning.category, warning.filename, warning.lineno
            )
    return code


def _flushed(arguments: list[str]) -> int:
    try:
        code = _dispatch(arguments)
        sys.stdout.flush()
    except BrokenPipeError:
        return 141  # as if ended by SIGPIPE, like any other tool before `| head`
    except OSError as error:
        _complain(f"Error: Cannot print the result: {error.strerror or error}.")
        return 2
    return code


def _complain(message: str) -> None:
    words, newline, excerpt = printable(message).partition("\n")
    if sys.stderr.isatty():
        width = shutil.get_terminal_size().columns
        words = textwrap.fill(words, width, break_long_words=False, break_on_hyphens=False)
    print(words + newline + excerpt, file=sys.stderr, flush=True)


def _dispatch(arguments: list[str]) -> int:
    try:
        return app.main(arguments or ["--help"], "gdcli", standalone_mode=False) or 0
    except click.Abort, KeyboardInterrupt:
        status, code, message = "interrupted", 130, "Interrupted before there was a result."
    except click.NoSuchOption as error:
        status, code, message = "error", 2, explained(error)
    except click.ClickException as error:
        status, code, message = "error", 2, error.format_message()
    except StdoutTaken as error:  # so no JSON may go there
        _complain(f"Error: {error}")
        return 2
    except InputError as error:
        status, code, message = "error", 2, str(error)
    except MemoryError:
        status, code, message = "error", 2, "There is not enough memory for this job."
    except SystemExit as leaving:  # shell completion, or Click's own handling of a closed pipe
        return 141 if isinstance(leaving.__context__, BrokenPipeError) else int(leaving.code or 0)
    _complain(f"Error: {message}" if code == 2 else message)
    own = arguments[: arguments.index("--")] if "--" in arguments else arguments
    if "--json" in own:
        print_json({"status": status, "message": message})
    return code
