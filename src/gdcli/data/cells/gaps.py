"""Numbers such as -99.99 that stand for a missing value."""

import re
from collections.abc import Iterable, Sequence
from itertools import pairwise

from gdcli.data.cells.kinds import NUMBER, tidy

_DECLARES = re.compile(
    r"missing|miss_?val|no[ _-]?(?:data|value)|fill[ _]?val|\bnull\b|undef|invalid|absent"
    r"|bad[ _](?:data|val|flag)|not (?:available|measured|recorded|reported)|unavailable"
    r"|fehl(?:wert|end)|manquant",
    re.IGNORECASE,
)
_ANY_NUMBER = re.compile(r"(?<![\w.,/-])[-+]?\d+(?:[.,]\d+)?(?:[eE][-+]?\d+)?(?![\w/%-]|[.,]\d)")
_NINES = re.compile(r"[-+]?9[.,]?9[9.,]*0*")
_HUGE = 1e20  # as netCDF and its kin fill gaps


def declared_codes(lines: Sequence[str]) -> list[float]:
    """The codes that the lines around a table declare. A sentence may run on to the next line."""
    codes = []
    for line, following in pairwise([*map(_plain, lines), ""]):
        if _DECLARES.search(line):
            runs_on = not line.endswith(".") and not re.search("[:=]", following)
            codes += _codes(line) or (_codes(following) if runs_on else [])
        elif _NINES.fullmatch(line) and line.startswith("-"):
            codes += _codes(line)
    return codes


def given_codes(texts: Iterable[str]) -> list[float]:
    """Those of the --missing texts that are numbers, so that -1 matches -1.0 as well."""
    return [float(text.replace(",", ".")) for text in texts if is_code(text)]


def is_code(text: str) -> bool:
    return bool(_ANY_NUMBER.fullmatch(text)) and any(p.fullmatch(text) for p in NUMBER.values())


def _plain(line: str) -> str:
    """Commas between cells would hide a number from its pattern."""
    return re.sub(r"(?<!\d),|,(?!\d)", " ", tidy(line.replace("#", " "))).strip()


def _codes(line: str) -> list[float]:
    """Only what no count or year looks like, since "3 missing in 1998" declares nothing."""
    numbers = {text: float(text.replace(",", ".")) for text in _ANY_NUMBER.findall(line)}
    return [n for text, n in numbers.items() if n < 0 or n >= _HUGE or _NINES.fullmatch(text)]
