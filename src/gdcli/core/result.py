"""What every command returns. Its JSON is the contract that scripts rely on."""

import math
from dataclasses import dataclass, field, fields
from typing import Any

EXIT_CODES = {"converged": 0, "completed": 0, "error": 2, "interrupted": 130}


def private(default: Any = None) -> Any:
    """A field for reports and pictures, which stays out of the JSON."""
    return field(default=default, repr=False, compare=False, metadata={"private": True})


def optional() -> Any:
    """A field that is in the JSON only where it applies."""
    return field(default=None, metadata={"optional": True})


@dataclass(kw_only=True)
class Record:
    def __getstate__(self) -> dict[str, Any]:
        """For pickling, without the compiled code behind it."""
        return {
            key: value for key, value in vars(self).items() if key not in ("objective", "table")
        }

    def to_dict(self) -> dict[str, Any]:
        """What `--json` prints: plain values, with None for a number that is not finite."""
        return {
            item.name: _plain(getattr(self, item.name))
            for item in fields(self)
            if "private" not in item.metadata
            and not ("optional" in item.metadata and getattr(self, item.name) is None)
        }


@dataclass(kw_only=True)
class Result(Record):
    status: str
    message: str
    method: str
    solution: dict[str, float]
    value: float
    cycle: int | None  # of the last step; None if no step was needed
    evaluations: int
    lr: float | dict[str, float] | None = None
    start: dict[str, float]
    advice: dict[str, Any] | None = None
    trace: list[dict[str, Any]]
    runs: list[Result] | None = optional()
    minima: list[dict[str, Any]] | None = optional()
    pace: str | None = optional()  # in a sweep: slow, fastest, overshooting or divergent
    objective: Any = private()
    path: Any = private()  # raw rows: every early one, then ever fewer
    in_epochs: bool = private(False)
    overshot: bool = private(False)
    rate_fault: bool = private(False)  # another rate might have done better

    @property
    def exit_code(self) -> int:
        return EXIT_CODES.get(self.status, 3)

    @property
    def cycles(self) -> int:
        return 0 if self.cycle is None else self.cycle + 1

    @property
    def converged(self) -> bool:
        return self.status == "converged"

    @property
    def loss(self) -> float:
        """The value as it was minimized, for ranking."""
        loss = self.value / self.objective.factor
        return math.inf if math.isnan(loss) else loss

    def as_kind(self, kind: Any, **more: Any) -> Any:
        """This result as a subclass that has `more` fields."""
        return kind(**{**vars(self), **more})


def _plain(value: Any) -> Any:
    if isinstance(value, float):
        return float(value) if math.isfinite(value) else None
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    if hasattr(value, "tolist"):
        return _plain(value.tolist())
    return value.to_dict() if isinstance(value, Record) else value
