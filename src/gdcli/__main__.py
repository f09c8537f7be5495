"""The `gdcli` command."""

import gc
import os
import sys

lazy from gdcli.cli.app import run
lazy from gdcli.cli.signals import interrupt_on_signals
lazy from gdcli.cli.streams import repair_streams

# Pure Python that imports nothing for its side effects. The numerical libraries do.
_PLAIN = {"gdcli", "click", "rich", *sys.stdlib_module_names}
_NUMERICAL = {"numpy", "sympy", "mpmath"}


def _may_wait(importer: str | None, imported: str, names: object) -> bool:
    """Whether an import can be put off until its name is used."""
    package = str(importer).partition(".")[0]
    return package in _PLAIN or (package in _NUMERICAL and imported in sys.stdlib_module_names)


def main() -> None:
    # Start-up is most of a typical run. Collecting garbage while libraries load, and taking them
    # apart again at exit, would add a third to it.
    gc.set_threshold(1_000_000)
    if sys.argv[1:2] != ["tune"]:  # whose program must see the environment as it is
        # The linear algebra library's own threads only get in the way of gdcli's.
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
        sys.set_lazy_imports_filter(_may_wait)
        sys.set_lazy_imports("all")
    try:
        interrupt_on_signals()
        repair_streams()
        code = run(sys.argv[1:])
    except KeyboardInterrupt:
        code = 130
    os._exit(code)


if __name__ == "__main__":
    main()
