"""The one error that users see."""

from collections.abc import Iterable
lazy from difflib import get_close_matches


class InputError(ValueError):
    """Bad input. The message names the cause and is shown as it is."""


class RowError(InputError):
    """About one of the rows that are fitted. Whoever knows its line adds that."""

    def __init__(self, row: int, problem: str) -> None:
        super().__init__(problem)
        self.row = row


def nearest(word: str, choices: Iterable[str], cutoff: float = 0.6) -> str | None:
    """The choice that `word` is most likely a misspelling of."""
    folded = {choice.casefold(): choice for choice in choices}
    matches = get_close_matches(word.casefold()[:100], folded, n=1, cutoff=cutoff)
    return folded[matches[0]] if matches else None


def listing(items: Iterable[str], most: int = 8) -> str:
    """Items joined by commas, cut short where there are many."""
    items = list(items)
    rest = f" and {len(items) - most:,} more" if len(items) > most else ""
    return ", ".join(items[:most]) + rest


def quoted(text: str, most: int = 40) -> str:
    """Users' text for a message: short, with control characters spelled out."""
    return repr(text if len(text) <= most else text[:most] + "...")
