"""Minimize a formula, fit a data file or tune a program, with a truthful verdict."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

__version__ = "0.1.0"
__all__ = ["InputError", "Result", "derive", "fit", "minimize", "predict", "tune"]

if TYPE_CHECKING:
    from gdcli.api.derive import derive
    from gdcli.api.fit import fit
    from gdcli.api.minimize import minimize
    from gdcli.api.predict import predict
    from gdcli.api.tune import tune
    from gdcli.core.errors import InputError
    from gdcli.core.result import Result


def __getattr__(name: str) -> Any:
    """Import each name on first use, so that a command loads only what it runs."""
    if name not in __all__:
        raise AttributeError(f"module 'gdcli' has no attribute {name!r}")
    module = {"InputError": "core.errors", "Result": "core.result"}.get(name, f"api.{name}")
    return getattr(import_module(f"gdcli.{module}"), name)
