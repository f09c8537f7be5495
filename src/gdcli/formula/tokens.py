"""Formula text to tokens, with pasted mathematical signs turned into plain ones."""

import math
import re
from functools import lru_cache
from typing import NamedTuple
from unicodedata import normalize

from gdcli.problem.errors import InputError, quoted

MAX_LENGTH = 500_000

_SHOWN_BEFORE, _SHOWN_AFTER = 40, 30  # characters around a fault, which fit on one line
_RAISED = "⁰¹²³⁴⁵⁶⁷⁸⁹"
_LOWER = str.maketrans(_RAISED + "⁻", "0123456789-")
_SIGNS = {"**": "^", "−": "-", "–": "-", "×": "*", "·": "*", "⋅": "*", "∗": "*", "÷": "/"}
_SIGNS |= {"≤": "<=", "⩽": "<=", "≥": ">=", "⩾": ">=", "≠": "!=", "==": "=", "...": "..", "…": ".."}
_SYMBOLS = {"π": "pi", "√": "sqrt"}
_HINTS = {
    "|": "Write abs(x) for |x|.",
    ":": "A range is written i=1..n.",
    "&": "Join conditions with the word and.",
    "{": "A name in braces needs its closing }.",
}
_TOKEN = re.compile(
    rf"""(?P<space>[\s\ufeff]+)
       | (?P<number>(?:[0-9]+(?:\.(?!\.)[0-9]*)?|\.[0-9]+)(?:[eE][-+−]?[0-9]+)?)
       | (?P<raised>⁻?[{_RAISED}]+)
       | (?:(?:np|numpy|math)\.)?(?P<name>[π√]|[^\W\d{_RAISED}](?:[^\Wπ{_RAISED}]|[\u0300-\u036f])*)
       | \{{(?P<braced>(?:[^}}]|\}}\}})+)\}}
       | (?P<sign>\*\*|[<>=!]=|\.{{2,3}}|[-+*/^(),=<>\[\]−–×·⋅∗÷≤⩽≥⩾≠…])""",
    re.VERBOSE,
)


class Token(NamedTuple):
    kind: str  # "number", "name", "braced", "raised", or the sign itself
    text: str
    start: int
    end: int


class Place(NamedTuple):
    """Where something was typed, for a fault that shows only later."""

    text: str
    position: int

    def refusal(self, message: str) -> InputError:
        return refusal(self.text, self.position, message)


def tokenize(text: str) -> list[Token]:
    if not isinstance(text, str):
        raise InputError('A formula must be text, such as "x^2+1".')
    if len(text) > MAX_LENGTH:
        raise InputError(f"The formula is longer than the limit of {MAX_LENGTH:,} characters.")
    return list(_tokens(text))


@lru_cache(maxsize=4)  # each stage of reading asks again
def _tokens(text: str) -> list[Token]:
    tokens, position = [], 0
    while position < len(text):
        match = _TOKEN.match(text, position)
        if match is None:
            hint = _HINTS.get(text[position], "")
            raise refusal(text, position, f"A formula cannot hold {quoted(text[position])}. {hint}")
        kind = str(match.lastgroup)
        word = match[kind]
        if kind == "space":
            position = match.end()
            continue
        if kind == "sign":
            kind = word = _SIGNS.get(word, word)
        elif kind == "name" and word == "e" and match[0] != word:  # np.e
            kind, word = "number", repr(math.e)
        elif kind == "name":
            word = _SYMBOLS.get(word, word)
        elif kind == "braced":
            word = unbraced(match[0])
        elif not word.isascii():
            word = word.translate(_LOWER).replace("−", "-")
        tokens.append(Token(kind, normalize("NFC", word), position, position := match.end()))
    return tokens


def braced(name: str) -> str:
    """Any name as a formula must spell it."""
    return "{" + name.replace("}", "}}") + "}"


def unbraced(name: str) -> str:
    return name[1:-1].replace("}}", "}").strip() if name.startswith("{") else name


def refusal(text: str, position: int, message: str) -> InputError:
    """An error that points at a place in the formula."""
    start = max(0, position - _SHOWN_BEFORE)
    excerpt = "".join(c if c.isprintable() else " " for c in text[start : position + _SHOWN_AFTER])
    return InputError(f"{message.strip()}\n  {excerpt}\n  {' ' * (position - start)}^")
