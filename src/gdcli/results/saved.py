"""The JSON that `predict` is given: of a fit, or of a network."""

import json
import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from gdcli.data.files.content import Content
from gdcli.problem.errors import InputError
from gdcli.results.record import Record


def loaded(source: Any) -> tuple[Mapping[str, Any], str]:
    """From a path, a result or its dict; and what to call it in a message."""
    if isinstance(source, Record | Mapping):
        return source.to_dict() if isinstance(source, Record) else source, "This"
    name = os.fspath(source) if isinstance(source, str | os.PathLike) else "This"
    try:
        return {**json.loads(Content(source).read())}, name
    except InputError:
        raise
    except ValueError, TypeError, RecursionError:
        raise InputError(
            f"{name} is not the whole output of `gdcli fit FILE --json`, nor of `gdcli train`."
        ) from None


@contextmanager
def refusing_damage(name: str, command: str) -> Iterator[None]:
    """Whatever fails while the fields are read means that one is missing or wrong."""
    try:
        yield
    except InputError:
        raise
    except ValueError, TypeError, LookupError, AttributeError, ArithmeticError, RecursionError:
        raise InputError(
            f"{name} is not the whole output of `gdcli {command} FILE --json`."
        ) from None
