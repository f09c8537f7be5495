"""How a command came out, in one word."""

from enum import StrEnum, auto


class Status(StrEnum):
    CONVERGED = auto()
    COMPLETED = auto()
    NOT_A_MINIMUM = auto()
    OSCILLATING = auto()
    DIVERGED = auto()
    STALLED = auto()
    MAX_ITER = auto()
    UNDEFINED = auto()
    INFEASIBLE = auto()
    INCOMPLETE = auto()  # some of the groups failed
    INTERRUPTED = auto()
    ERROR = auto()

    @property
    def is_success(self) -> bool:
        return self in (Status.CONVERGED, Status.COMPLETED)

    @property
    def is_failure(self) -> bool:
        """It ran to its end, and found no minimum."""
        return not self.is_success and self not in (Status.INTERRUPTED, Status.ERROR)

    @property
    def exit_code(self) -> int:
        return {Status.ERROR: 2, Status.INTERRUPTED: 130}.get(self, 0 if self.is_success else 3)
