"""A result as JSON, which is the contract that scripts rely on."""

import math
from dataclasses import dataclass, field, fields
from functools import cache
from typing import Any, ClassVar, cast

lazy from matplotlib.figure import Figure

from gdcli.verdict.status import Status
lazy from gdcli.output import notebook  # the one import that runs up: a result can show itself


def private(default: Any = None) -> Any:
    """A field for reports and pictures, which stays out of the JSON."""
    return field(default=default, repr=False, compare=False, metadata={"private": True})


def attached() -> Any:
    """A private field that holds compiled code or open files, and so is not pickled."""
    return field(default=None, repr=False, compare=False, metadata={"private": True, "live": True})


def optional() -> Any:
    """A field that is in the JSON only where it applies."""
    return field(default=None, metadata={"optional": True})


@dataclass(kw_only=True)
class Record:
    status: str  # a Status's value, so that it prints as the manual shows it
    message: str
    typed: str = private("")  # the formula or the program that it is about
    is_detached: bool = private(False)  # it has lost its attached fields

    view: ClassVar[str] = ""  # its row in output/views.py

    @property
    def exit_code(self) -> int:
        return Status(self.status).exit_code

    def figure(self, **style: Any) -> Figure:
        """What `--save-plot` draws. It takes the picture's options, such as `xlim=(0, 5)`."""
        return notebook.figure(self, style)

    def _repr_html_(self) -> str:
        return notebook.as_html(self)

    def _repr_pretty_(self, printer: Any, is_cycle: bool) -> None:
        printer.text(notebook.as_text(self))

    def __getstate__(self) -> dict[str, Any]:
        return {
            item.name: None if "live" in item.metadata else getattr(self, item.name)
            for item in fields(self)
        } | {"is_detached": True}

    def to_dict(self) -> dict[str, Any]:
        """What `--json` prints: plain values, with None for a number that is not finite."""
        return {
            name: _plain(value)
            for name, is_optional in _public(cast("type", type(self))).items()
            if (value := getattr(self, name)) is not None or not is_optional
        }


@cache
def _public(kind: type[Record]) -> dict[str, bool]:
    """Its fields in the JSON, and whether each is optional."""
    public = (item for item in fields(kind) if "private" not in item.metadata)
    return {item.name: "optional" in item.metadata for item in public}


def _plain(value: object) -> object:
    if isinstance(value, float):
        return float(value) if math.isfinite(value) else None
    if value is None or type(value) in (str, int):
        return value
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, (list, tuple)):
        return [_plain(item) for item in value]
    if hasattr(value, "tolist"):
        return _plain(value.tolist())
    return value.to_dict() if isinstance(value, Record) else value
