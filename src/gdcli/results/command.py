"""Options spelled as the command line takes them."""

from collections.abc import Mapping, Sequence
lazy import shlex

from gdcli.problem.parameters import EVERY
from gdcli.solve.options import Options


def flag(name: str) -> str:
    return "--" + name.replace("_", "-")


def command_line(words: Sequence[str], options: Options) -> str:
    return shlex.join(["gdcli", *words, *option_words(options.given())])


def option_words(options: Mapping[str, object]) -> list[str]:
    """A list or a tuple repeats its option. None and False leave it out."""
    words = []
    for name, value in options.items():
        for item in value if isinstance(value, list | tuple) else [value]:
            if isinstance(item, Mapping) and EVERY in item:
                named = {key: one for key, one in item.items() if key != EVERY}
                words += [flag(name), _spelled(item[EVERY]), *option_words({name: named})]
            elif item is True:
                words.append(flag(name))
            elif item is not None and item is not False and item != {}:
                words += [flag(name), _spelled(item)]
    return words


def _spelled(value: object) -> str:
    if isinstance(value, Mapping):
        return ",".join(f"{name}={_spelled(item)}" for name, item in value.items())
    if isinstance(value, tuple | list):
        return ":".join("" if side is None else _spelled(side) for side in value)
    return repr(float(value)).removesuffix(".0") if isinstance(value, float) else str(value)
