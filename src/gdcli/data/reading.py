"""The options that say how to read a file, where it does not speak for itself."""

from collections.abc import Iterable
from typing import Any, NamedTuple, Self, TypedDict, cast

from gdcli.problem.errors import InputError, listing, quoted

SPACES = " "  # as a separator: any run of spaces and tabs
_SEPARATORS = {"tab": "\t", r"\t": "\t", "space": SPACES, "comma": ",", "semicolon": ";"}
_MARKS = {".": "point", ",": "comma"}


class ReadingOptions(TypedDict, total=False):
    """As users give them."""

    decimal: str | None
    dates: str | None
    skip: int | None
    sep: str | None
    columns: str | Iterable[str] | None
    missing: str | float | Iterable[str | float] | None
    encoding: str | None
    keep_totals: bool
    sheet: str | int | None
    stack: bool | str | Iterable[str] | None


class Reading(NamedTuple):
    decimal: str | None = None  # "point" or "comma"
    dates: str | None = None  # "dmy", "mdy", "ymd", or "none" where 20240131 is a number
    skip: int | None = None  # lines; the table is the first one after them
    sep: str | None = None
    columns: tuple[str, ...] = ()
    missing: tuple[str, ...] = ()
    encoding: str | None = None
    keep_totals: bool = False
    sheet: str | None = None  # its name, or its number from 1
    stack: tuple[str, ...] | None = None  # columns of replicates; empty if they are to be found

    @classmethod
    def taken_from(cls, options: dict[str, Any]) -> Self:
        """Removes the reading options from among others."""
        names = options.keys() & ReadingOptions.__optional_keys__
        return cls.of(cast(ReadingOptions, {name: options.pop(name) for name in names}))

    @classmethod
    def of(cls, options: ReadingOptions) -> Self:
        """Checked, and each in one spelling."""
        if unknown := options.keys() - ReadingOptions.__optional_keys__:
            raise TypeError(f"Unknown option: {listing(sorted(unknown))}.")
        decimal = options.get("decimal")
        return cls(
            _one_of("--decimal", _MARKS.get(str(decimal), decimal), "point", "comma"),
            _one_of("--dates", options.get("dates"), "dmy", "mdy", "ymd", "none"),
            _line_count(options.get("skip")),
            _separator(options.get("sep")),
            _column_names(options.get("columns")),
            _texts(options.get("missing")),
            _encoding(options.get("encoding")),
            bool(options.get("keep_totals")),
            None if (sheet := options.get("sheet")) is None else str(sheet),
            _stack(options.get("stack")),
        )

    def words(self) -> list[str]:
        """As the command line takes them."""
        given = self._asdict() | {"columns": ",".join(self.columns) or None}
        words = ["--keep-totals"] if given.pop("keep_totals") else []
        if (stack := given.pop("stack")) is not None:
            words += ["--stack", ",".join(stack)] if stack else ["--stack"]
        for name, value in given.items():
            if value is not None:
                words += [word for text in _each(value) for word in (f"--{name}", str(text))]
        return words

    def refuse_layout(self) -> None:
        """For data that is in columns already, on which these options would be ignored."""
        for name in ("skip", "sep", "encoding"):
            if getattr(self, name) is not None:
                raise InputError(f"--{name} is for a text file, and this data is not one.")


def _each(value: object) -> list[object]:
    if isinstance(value, Iterable) and not isinstance(value, str):
        return list(value)
    return [] if value is None else [value]


def _texts(value: object) -> tuple[str, ...]:
    return tuple(str(item).strip() for item in _each(value))


def _one_of(option: str, word: str | None, *choices: str) -> str | None:
    if word is not None and word not in choices:
        raise InputError(
            f"{option} does not know {quoted(str(word))}. Choose from {listing(choices)}."
        )
    return word


def _line_count(skip: object) -> int | None:
    if skip is not None and not (str(skip).isdecimal() and len(str(skip)) < 10):
        raise InputError("--skip takes a number of lines: a whole number from 0 to 999,999,999.")
    return None if skip is None else int(str(skip))


def _separator(sep: str | None) -> str | None:
    if sep is None:
        return None
    sep = _SEPARATORS.get(str(sep).lower(), str(sep))
    if len(sep) != 1 or sep.isalnum() or sep in '"\r\n':
        raise InputError("--sep takes one sign, such as ';', or the word tab or space.")
    return sep


def _column_names(columns: str | Iterable[str] | None) -> tuple[str, ...]:
    names = _texts(name for text in _texts(columns) for name in text.split(","))
    for name in filter(None, names):
        if names.count(name) > 1:
            raise InputError(f"--columns has {quoted(name)} more than once.")
    return names


def _stack(stack: bool | str | Iterable[str] | None) -> tuple[str, ...] | None:
    if stack is None or isinstance(stack, bool):
        return () if stack else None
    return tuple(filter(None, _texts(name for text in _texts(stack) for name in text.split(","))))


def _encoding(name: str | None) -> str | None:
    try:
        if name is not None:
            "a".encode(name)
    except LookupError, TypeError, ValueError:
        raise InputError(
            f"--encoding does not know {quoted(str(name))}. Try cp1251, shift_jis or the like."
        ) from None
    return name
