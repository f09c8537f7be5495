"""What an objective that was typed as a formula can do besides."""

from typing import Protocol, runtime_checkable

lazy from gdcli.formula.compiled import Formula


@runtime_checkable
class Typed(Protocol):
    def written_out(self, most_terms: int) -> Formula | None:
        """The same function as a flat formula, if its sums are short."""
